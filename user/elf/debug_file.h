/* SPDX-License-Identifier: GPL-2.0 */
/* Finds a binary's debug data: in the binary, in a separate file, and in dwz's shared one. */
#ifndef ELF_DEBUG_FILE_H
#define ELF_DEBUG_FILE_H

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "elf/debug_search.h"

struct binary;

struct debug_file {
	bool sought;
	struct found_file separate;
	bool dwarf_sought;
	Dwarf *dwarf;
	struct found_file shared;
	Dwarf *shared_dwarf;
	char *problem; /* why some of the DWARF cannot be read, and the remedy; or NULL */
};

/* These may return NULL. */
Elf *binary_debug_file(struct binary *binary);
Dwarf *binary_dwarf(struct binary *binary);

void debug_file_release(struct debug_file *debug);

#endif
