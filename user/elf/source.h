/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the source line and the inlined calls of an address, from DWARF. */
#ifndef ELF_SOURCE_H
#define ELF_SOURCE_H

#include "elf/binary.h"

#define SOURCE_MAX_LEVELS 64

struct source_level {
	const char *name; /* perhaps mangled; NULL if unknown */
	const char *file; /* or NULL */
	uint32_t line;
};

/*
 * Where an address lies in the source: in the innermost inlined function first, in the real one
 * last. Returns how many levels that makes, or 0 without debug data.
 */
size_t source_find(struct binary *binary, uint64_t address,
		   struct source_level levels[SOURCE_MAX_LEVELS]);

/* The same in any DWARF. @source starts as NULL, and keeps what has been learned. */
size_t source_find_in(struct source **source, Dwarf *dwarf, uint64_t address,
		      struct source_level levels[SOURCE_MAX_LEVELS]);

/* The function that has the address, and its compile unit. False if there is none. */
bool source_function(struct source **source, Dwarf *dwarf, uint64_t address, Dwarf_Die *unit,
		     Dwarf_Die *function);

/* As dwarf_decl_file(), which takes DWARF 5's file 0 for none. Clang puts a unit's own file there. */
const char *source_decl_file(Dwarf_Die *die);

void source_free(struct source *source);

#endif
