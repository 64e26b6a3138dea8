/* SPDX-License-Identifier: GPL-2.0 */
/* Looks up source lines in the debug data of the running kernel or of one loaded module. */
#ifndef SYMBOLS_KERNEL_DEBUG_UNIT_H
#define SYMBOLS_KERNEL_DEBUG_UNIT_H

#include "elf/kernel_dwarf.h"
#include "elf/source.h"

struct debug_unit {
	char *module; /* "" for the kernel itself */
	struct kernel_dwarf file; /* zeroed if none was found */
	struct source *source;
	struct map symbols; /* from a name's hash on, to the index of each symbol of that name */
};

/*
 * @folder, which may be NULL, is searched before the usual places. An installed module is opened
 * only with @installed, since distributions strip theirs and opening them takes time.
 */
struct debug_unit *debug_unit_open(const char *module, const char *folder, bool installed);
void debug_unit_close(struct debug_unit *unit);

/* As source_find(). It finds nothing if several functions of that name reach as far. */
size_t debug_unit_find(struct debug_unit *unit, const char *symbol, uint64_t offset,
		       struct source_level levels[SOURCE_MAX_LEVELS]);

#endif
