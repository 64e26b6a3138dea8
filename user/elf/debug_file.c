// SPDX-License-Identifier: GPL-2.0
/* Finds a binary's debug data: in the binary, in a separate file, and in dwz's shared one. */
#include "elf/debug_file.h"

#include <elfutils/libdwelf.h>

#include "base/alloc.h"
#include "elf/binary.h"

#define COMPRESS_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */

static struct debug_search search_for(const struct binary *binary, struct build_id id)
{
	return (struct debug_search){
		.id = id,
		.debug_dir = binary->debug_dir,
		.root = binary->root,
		.stripped = binary->status.st_ino,
	};
}

Elf *binary_debug_file(struct binary *binary)
{
	if (!binary->debug.sought && !elf_section(binary->elf, ".debug_info")) {
		struct debug_search search = search_for(binary, build_id_of(binary->elf));
		const char *link = dwelf_elf_gnu_debuglink(binary->elf, &search.checksum);

		debug_search_build_id(&search);
		if (link)
			debug_search_link(&search, binary->path, link);
		binary->debug.separate = search.found;
	}
	binary->debug.sought = true;
	return binary->debug.separate.elf;
}

static void add_shared_file(struct binary *binary)
{
	struct debug_file *debug = &binary->debug;
	struct debug_search search;
	const char *link;
	const void *id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(debug->dwarf, &link, &id);

	if (size <= 0)
		return;
	search = search_for(binary, (struct build_id){ id, size });
	debug_search_build_id(&search);
	debug_search_link(&search, debug->separate.path ?: binary->path, link);
	debug->shared = search.found;
	if (debug->shared.elf)
		debug->shared_dwarf = dwarf_begin_elf(debug->shared.elf, DWARF_C_READ, NULL);
	if (debug->shared_dwarf)
		dwarf_setalt(debug->dwarf, debug->shared_dwarf);
	else
		debug->problem = xasprintf(
			"it needs dwz's file %s; put that in a folder given with --debug-dir",
			link);
}

/* libdw decompresses a section as it opens the file, and passes over one where that fails. */
static bool is_left_in_zstd(Elf *elf)
{
	Elf_Scn *section = elf_section(elf, ".debug_info");
	GElf_Chdr header;

	return section && gelf_getchdr(section, &header) && header.ch_type == COMPRESS_ZSTD;
}

Dwarf *binary_dwarf(struct binary *binary)
{
	struct debug_file *debug = &binary->debug;
	Elf *elf;

	if (debug->dwarf_sought)
		return debug->dwarf;
	debug->dwarf_sought = true;
	elf = binary_debug_file(binary) ?: binary->elf;
	debug->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	if (is_left_in_zstd(elf))
		debug->problem = xstrdup(
			"this libdw cannot read zstd; run objcopy --decompress-debug-sections on it");
	else if (debug->dwarf)
		add_shared_file(binary);
	else if (elf_section(elf, ".debug_info"))
		debug->problem = xasprintf("libdw says: %s", dwarf_errmsg(-1));
	return debug->dwarf;
}

void debug_file_release(struct debug_file *debug)
{
	dwarf_end(debug->dwarf);
	dwarf_end(debug->shared_dwarf);
	found_file_release(&debug->separate);
	found_file_release(&debug->shared);
	free(debug->problem);
}
