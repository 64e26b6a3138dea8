/* SPDX-License-Identifier: GPL-2.0 */
/* All instructions of one function, or of a part that the compiler has split off. */
#ifndef SYMBOLS_PROBES_DISASSEMBLY_H
#define SYMBOLS_PROBES_DISASSEMBLY_H

#include "symbols/probes/instruction.h"

struct disassembly {
	struct binary *binary;
	struct addr_range range; /* by its symbol, or else by its unwind data */
	ARRAY(struct instruction) code; /* empty unless all decode, and all branches land on some */
	bool has_data; /* it uses an address inside itself, so not all of it need be code */
};

/* Of what covers an address. Returns whether it has code; release it either way. */
bool disassembly_read(struct disassembly *text, struct binary *binary, uint64_t address);
void disassembly_release(struct disassembly *text);

static inline bool disassembly_covers(const struct disassembly *text, uint64_t address)
{
	return address >= text->range.start && address < text->range.end;
}

/* The instruction that starts at an address, or NULL. */
const struct instruction *disassembly_at(const struct disassembly *text, uint64_t address);

/*
 * Where a probe sees each call of the function at @start once, with its stack as at the start.
 * Returns 0 if there is no such place.
 */
uint64_t disassembly_entry(const struct disassembly *text, uint64_t start);

/* Calls @found with the instruction after each direct call to an address that is in @callees. */
void disassembly_find_returns_to(struct binary *binary, const struct map *callees,
				 void (*found)(void *context, uint64_t callee, uint64_t address),
				 void *context);

#endif
