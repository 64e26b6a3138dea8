/* SPDX-License-Identifier: GPL-2.0 */
/* The one search for separate debug files: of programs, libraries, the kernel and its modules. */
#ifndef ELF_DEBUG_SEARCH_H
#define ELF_DEBUG_SEARCH_H

#include <gelf.h>
#include <stdbool.h>
#include <sys/types.h>

#include "elf/build_id.h"

/* Both are NULL if nothing was found. */
struct found_file {
	Elf *elf;
	char *path;
};

/* Fill in all but `found`. The first file that fits ends the search, so later steps do nothing. */
struct debug_search {
	struct build_id id; /* that the file must have; without one, `checksum` must fit */
	GElf_Word checksum; /* from .gnu_debuglink */
	const char *debug_dir; /* searched before /usr/lib/debug; or NULL */
	int root; /* of a process's file system, searched before ktrail's; or -1 */
	ino_t stripped; /* the file that needs the debug data, which is passed over; or 0 */
	bool needs_dwarf;

	struct found_file found;
};

void debug_search_build_id(struct debug_search *search);
void debug_search_path(struct debug_search *search, const char *path);

/* @link is what the file at @path calls the wanted one. */
void debug_search_link(struct debug_search *search, const char *path, const char *link);

/* These try the places where distributions and builds leave a kernel's or a module's file. */
void debug_search_kernel(struct debug_search *search);
void debug_search_module(struct debug_search *search, const char *module);
void debug_search_installed_module(struct debug_search *search, const char *module);

void found_file_release(struct found_file *file);

#endif
