/* SPDX-License-Identifier: GPL-2.0 */
/* Many small allocations that are freed together. A zeroed one is empty. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include "base/array.h"

struct arena {
	ARRAY(char *) blocks;
	size_t size; /* of the last block */
	size_t used;
};

/* Aligned for pointers and 64-bit numbers. */
void *arena_take(struct arena *arena, size_t size);
void arena_free(struct arena *arena);

#endif
