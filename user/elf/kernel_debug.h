/* SPDX-License-Identifier: GPL-2.0 */
/* The debug data of the running kernel or of a loaded module, found by its build ID. */
#ifndef ELF_KERNEL_DEBUG_H
#define ELF_KERNEL_DEBUG_H

#include <elfutils/libdwfl.h>

#include "elf/source.h"

struct debug_unit {
	char *module; /* "" for the kernel itself */
	Dwarf *dwarf; /* NULL if none was found */

	Dwfl *session;
	Dwfl_Module *image;
	Dwarf_Addr bias;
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
