/* SPDX-License-Identifier: GPL-2.0 */
/* What is known about each address of a binary that a stack has held, worked out once. */
#ifndef SYMBOLS_PLACE_H
#define SYMBOLS_PLACE_H

#include "elf/cfi.h"
#include "model/catalog.h"

struct place {
	struct binary *binary;
	uint64_t offset;
	bool loaded; /* it lies in an ELF file's segment, so the next three hold */
	uint64_t address;
	uint64_t function; /* where that starts, or 0 */
	struct cfi_rule rule;
	bool outermost; /* threads begin here, so a stack that gets this far is whole */

	struct frame *frames; /* NULL until place_name() */
	uint32_t frame_count;
};

/* Start with the first two. */
struct places {
	struct catalog *catalog;
	bool no_inline;
	ARRAY(struct place *) all;
	const struct binary *unreadable; /* the first whose debug data has a problem */
};

struct place *place_at(struct places *places, struct binary *binary, uint64_t offset);

/* Fills in the frames: those inlined here, then the function itself. */
void place_name(struct places *places, struct place *place);

void places_release(struct places *places);

#endif
