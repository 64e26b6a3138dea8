// SPDX-License-Identifier: GPL-2.0
/* Finds a binary's debug data: in the binary, in a separate file, and in dwz's shared one. */
#include "elf/debug_file.h"

#include <elfutils/libdwelf.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "elf/binary.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"
#define COMPRESS_ZSTD 2 /* ELFCOMPRESS_ZSTD, which older headers lack */

struct search {
	const struct binary *binary;
	struct found_file *found;
	const void *id;
	ssize_t id_length; /* not above 0 if the debug link's checksum must do */
};

static bool is_wanted(const struct search *search, Elf *elf)
{
	const char *bytes;
	const void *id;
	GElf_Word sum;
	size_t size;

	if (search->id_length > 0)
		return dwelf_elf_gnu_build_id(elf, &id) == search->id_length &&
		       !memcmp(search->id, id, search->id_length);
	bytes = elf_rawfile(elf, &size);
	return bytes && dwelf_elf_gnu_debuglink(search->binary->elf, &sum) &&
	       crc32_z(0, (const Bytef *)bytes, size) == sum;
}

static void try_file(const struct search *search, int root, const char *path)
{
	struct stat status;
	int fd = search->found->elf ? -1 : open_regular(root, path, 0, &status);
	Elf *elf;

	if (fd < 0)
		return;
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf && status.st_ino != search->binary->status.st_ino && is_wanted(search, elf) &&
	    !elf_cntl(elf, ELF_C_FDREAD))
		*search->found = (struct found_file){ elf, xstrdup(path) };
	else
		elf_end(elf);
	close(fd);
}

/* Frees the path. */
static void try_both_roots(const struct search *search, char *path)
{
	if (search->binary->root >= 0)
		try_file(search, search->binary->root, path);
	try_file(search, -1, path);
	free(path);
}

static void seek_by_build_id(const struct search *search)
{
	const char *folders[] = { search->binary->debug_dir, SYSTEM_DEBUG_DIR };

	for (size_t folder = 0; folder < ARRAY_SIZE(folders) && search->id_length > 0; folder++) {
		struct buffer path = { 0 };

		if (!folders[folder])
			continue;
		buffer_printf(&path, "%s/.build-id/", folders[folder]);
		for (ssize_t i = 0; i < search->id_length; i++)
			buffer_printf(&path, i ? "%02x" : "%02x/",
				      ((const uint8_t *)search->id)[i]);
		buffer_puts(&path, ".debug");
		try_both_roots(search, buffer_string(&path));
	}
}

/* @link is what the file at @path calls the wanted one. */
static void seek_by_link(const struct search *search, const char *path, const char *link)
{
	const char *debug_dir = search->binary->debug_dir;
	int folder = *link == '/' ? 0 : basename(path) - path;

	try_both_roots(search, xasprintf("%.*s%s", folder, path, link));
	if (*link != '/')
		try_both_roots(search, xasprintf("%.*s.debug/%s", folder, path, link));
	if (debug_dir) {
		try_both_roots(search, xasprintf("%s/%s", debug_dir, basename(link)));
		try_both_roots(search, xasprintf("%s%.*s%s", debug_dir, folder, path, link));
	}
	try_both_roots(search, xasprintf(SYSTEM_DEBUG_DIR "%.*s%s", folder, path, link));
}

Elf *binary_debug_file(struct binary *binary)
{
	struct search search = { binary, &binary->debug.separate };
	const char *link;
	GElf_Word sum;

	if (!binary->debug.sought && !elf_section(binary->elf, ".debug_info")) {
		search.id_length = dwelf_elf_gnu_build_id(binary->elf, &search.id);
		seek_by_build_id(&search);
		link = dwelf_elf_gnu_debuglink(binary->elf, &sum);
		if (link)
			seek_by_link(&search, binary->path, link);
	}
	binary->debug.sought = true;
	return search.found->elf;
}

static void add_shared_file(struct binary *binary)
{
	struct debug_file *debug = &binary->debug;
	struct search search = { binary, &debug->shared };
	const char *link;

	search.id_length = dwelf_dwarf_gnu_debugaltlink(debug->dwarf, &link, &search.id);
	if (search.id_length <= 0)
		return;
	seek_by_build_id(&search);
	seek_by_link(&search, debug->separate.path ?: binary->path, link);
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
	elf_end(debug->separate.elf);
	elf_end(debug->shared.elf);
	free(debug->separate.path);
	free(debug->shared.path);
	free(debug->problem);
}
