/* SPDX-License-Identifier: GPL-2.0 */
/* Build IDs: of ELF files, of the running kernel and of its loaded modules. */
#ifndef ELF_BUILD_ID_H
#define ELF_BUILD_ID_H

#include <gelf.h>
#include <stdbool.h>

#include "base/buffer.h"

/* It points into what it was read from. Its size is 0 if there is none. */
struct build_id {
	const uint8_t *bytes;
	size_t size;
};

struct build_id build_id_of(Elf *elf);

/* @module is "" for the kernel itself. The caller frees @notes, which starts empty. */
struct build_id build_id_running(const char *module, struct buffer *notes);

static inline bool build_id_equal(struct build_id a, struct build_id b)
{
	return a.size == b.size && (!a.size || !memcmp(a.bytes, b.bytes, a.size));
}

#endif
