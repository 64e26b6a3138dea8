/* SPDX-License-Identifier: GPL-2.0 */
/* Looks up source lines in the debug data of the running kernel or of one loaded module. */
#ifndef SYMBOLS_KERNEL_DEBUG_UNIT_H
#define SYMBOLS_KERNEL_DEBUG_UNIT_H

#include "elf/addr_range.h"
#include "elf/build_id.h"
#include "elf/kernel_dwarf.h"
#include "elf/source.h"

struct debug_unit {
	char *module; /* "" for the kernel itself */
	struct kernel_dwarf file; /* zeroed if none was found */
	char *path; /* of that file */
	bool fetched; /* from a debuginfod server */
	struct source *source;
	struct map symbols; /* from a name's hash on, to the index of each symbol of that name */
};

struct debug_request {
	const char *module;
	const char *folder; /* searched before the usual places; or NULL */
	/* Distributions strip their installed modules, and opening one takes time. */
	bool tries_installed;
	bool may_fetch;
	/* The module's own file, or NULL. With it, the module need not be loaded. */
	const char *path;
	Elf *elf;
};

struct debug_unit *debug_unit_open(const struct debug_request *request);
void debug_unit_close(struct debug_unit *unit);

struct build_id debug_unit_id(const struct debug_unit *unit);

/* Steps through the extents of the symbols of that name. @cursor starts at 0. */
bool debug_unit_next_symbol(const struct debug_unit *unit, const char *name, uint32_t *cursor,
			    struct addr_range *extent);

/* As source_find(). It finds nothing if several functions of that name reach as far. */
size_t debug_unit_find(struct debug_unit *unit, const char *symbol, uint64_t offset,
		       struct source_level levels[SOURCE_MAX_LEVELS]);

#endif
