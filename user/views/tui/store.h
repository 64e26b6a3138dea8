/* SPDX-License-Identifier: GPL-2.0 */
/* An arena that goes on in a temporary file once it is large, so that memory is no limit. */
#ifndef VIEWS_TUI_STORE_H
#define VIEWS_TUI_STORE_H

#include "base/array.h"

struct store_block {
	char *data;
	size_t size;
};

/* A zeroed one is empty. */
struct store {
	ARRAY(struct store_block) blocks;
	size_t used; /* of the last block */
	size_t in_memory;
	size_t in_file;
	int fd; /* once something is in the file */
};

/* Zeroed, and aligned for 64-bit numbers. Exits if there is no room. */
void *store_take(struct store *store, size_t size);
void store_free(struct store *store);

#endif
