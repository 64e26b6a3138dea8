/* SPDX-License-Identifier: GPL-2.0 */
/* Caches the frames and the unwind rule of each address in a binary that a stack has held. */
#ifndef SYMBOLS_ADDRESS_INFO_H
#define SYMBOLS_ADDRESS_INFO_H

#include "elf/cfi.h"
#include "model/catalog.h"

struct address_info {
	struct binary *binary;
	uint64_t offset;
	bool loaded; /* it lies in an ELF file's segment, so the next three hold */
	uint64_t address;
	uint64_t function; /* where that starts, or 0 */
	struct cfi_rule rule;
	bool outermost; /* threads begin here, so a stack that gets this far is whole */

	struct frame *frames; /* NULL until address_info_name() */
	uint32_t frame_count;
};

/* Start with the first two. */
struct address_infos {
	struct catalog *catalog;
	bool no_inline;
	ARRAY(struct address_info *) all;
	const struct binary *unreadable; /* the first whose debug data has a problem */
};

struct address_info *address_info_at(struct address_infos *infos, struct binary *binary,
				     uint64_t offset);

/* Fills in the frames: those inlined here, then the function itself. */
void address_info_name(struct address_infos *infos, struct address_info *info);

void address_infos_release(struct address_infos *infos);

#endif
