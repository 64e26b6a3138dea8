/* SPDX-License-Identifier: GPL-2.0 */
/* Names addresses by the symbols in a crash dump: the kernel's functions, and all of its modules'. */
#ifndef DUMP_SYMBOLS_H
#define DUMP_SYMBOLS_H

#include "base/array.h"
#include "dump/memory.h"

struct dump_symbol {
	uint64_t start;
	uint64_t size;
	uint64_t name; /* the addresses of two texts; the second is 0 for the kernel itself */
	uint64_t module;
	uint32_t label; /* for the caller; starts as 0 */
};

/* A zeroed one is empty. They are read when the first is wanted. */
struct dump_symbols {
	ARRAY(struct dump_symbol) all;
	bool loaded;
};

/* NULL if none covers the address. */
struct dump_symbol *dump_symbols_find(struct dump_symbols *symbols, struct dump *dump,
				      uint64_t address);

#endif
