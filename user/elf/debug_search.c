// SPDX-License-Identifier: GPL-2.0
/* The one search for separate debug files: of programs, libraries, the kernel and its modules. */
#include "elf/debug_search.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "elf/file.h"
#include "os/kernel.h"
#include "os/modules.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

static bool is_wanted(const struct debug_search *search, Elf *elf)
{
	const char *bytes;
	size_t size;

	if (search->needs_dwarf && !elf_section(elf, ".debug_info"))
		return false;
	if (search->id.size)
		return build_id_equal(search->id, build_id_of(elf));
	bytes = elf_rawfile(elf, &size);
	return bytes && crc32_z(0, (const Bytef *)bytes, size) == search->checksum;
}

static void try_in_root(struct debug_search *search, int root, const char *path)
{
	struct stat status;
	int fd = search->found.elf ? -1 : open_regular(root, path, 0, &status);
	Elf *elf;

	if (fd < 0)
		return;
	elf_version(EV_CURRENT);
	elf = dwelf_elf_begin(fd);
	if (elf && status.st_ino != search->stripped && is_wanted(search, elf)) {
		/* Lets go of the descriptor. For a file that was decompressed there is none. */
		elf_cntl(elf, ELF_C_FDREAD);
		search->found = (struct found_file){ elf, xstrdup(path) };
	} else {
		elf_end(elf);
	}
	close(fd);
}

/* Frees the path. */
static void try_path(struct debug_search *search, char *path)
{
	if (search->root >= 0)
		try_in_root(search, search->root, path);
	try_in_root(search, -1, path);
	free(path);
}

static void try_build_id(struct debug_search *search, const char *folder)
{
	struct buffer path = { 0 };

	buffer_printf(&path, "%s/.build-id/", folder);
	for (size_t i = 0; i < search->id.size; i++)
		buffer_printf(&path, i ? "%02x" : "%02x/", search->id.bytes[i]);
	buffer_puts(&path, ".debug");
	try_path(search, buffer_string(&path));
}

void debug_search_build_id(struct debug_search *search)
{
	if (!search->id.size)
		return;
	if (search->debug_dir)
		try_build_id(search, search->debug_dir);
	try_build_id(search, SYSTEM_DEBUG_DIR);
}

void debug_search_path(struct debug_search *search, const char *path)
{
	if (path)
		try_path(search, xstrdup(path));
}

void debug_search_link(struct debug_search *search, const char *path, const char *link)
{
	int folder = *link == '/' ? 0 : basename(path) - path;

	try_path(search, xasprintf("%.*s%s", folder, path, link));
	if (*link != '/')
		try_path(search, xasprintf("%.*s.debug/%s", folder, path, link));
	if (search->debug_dir) {
		try_path(search, xasprintf("%s/%s", search->debug_dir, basename(link)));
		try_path(search, xasprintf("%s%.*s%s", search->debug_dir, folder, path, link));
	}
	try_path(search, xasprintf(SYSTEM_DEBUG_DIR "%.*s%s", folder, path, link));
}

static void try_kernel_in(struct debug_search *search, const char *folder)
{
	try_path(search, xasprintf("%s/boot/vmlinux-%s", folder, kernel_release()));
	try_path(search, xasprintf("%s/lib/modules/%s/vmlinux", folder, kernel_release()));
}

void debug_search_kernel(struct debug_search *search)
{
	if (search->debug_dir) {
		try_path(search, xasprintf("%s/vmlinux", search->debug_dir));
		try_kernel_in(search, search->debug_dir);
	}
	try_kernel_in(search, SYSTEM_DEBUG_DIR);
	try_kernel_in(search, "");
	try_path(search, xasprintf("/lib/modules/%s/build/vmlinux", kernel_release()));
}

/* A module's file may have dashes where its name has underscores. */
static void try_module_in(struct debug_search *search, const char *folder, const char *module)
{
	char *name = xstrdup(module);

	try_path(search, xasprintf("%s/%s.ko", folder, name));
	for (char *at = name; (at = strchr(at, '_'));)
		*at = '-';
	try_path(search, xasprintf("%s/%s.ko", folder, name));
	free(name);
}

void debug_search_module(struct debug_search *search, const char *module)
{
	if (search->debug_dir)
		try_module_in(search, search->debug_dir, module);
	try_module_in(search, ".", module);
}

void debug_search_installed_module(struct debug_search *search, const char *module)
{
	char *path = search->found.elf ? NULL : modules_path(module);
	const char *tail = strstr(path ?: "", "/lib/modules/"), *end = strstr(tail ?: "", ".ko");
	const char *const folders[] = { search->debug_dir, SYSTEM_DEBUG_DIR };

	for (size_t i = !search->debug_dir; end && i < ARRAY_SIZE(folders); i++) {
		try_path(search, xasprintf("%s%.*s.ko", folders[i], (int)(end - tail), tail));
		try_path(search, xasprintf("%s%.*s.ko.debug", folders[i], (int)(end - tail), tail));
	}
	if (path)
		try_path(search, path);
}

void found_file_release(struct found_file *file)
{
	elf_end(file->elf);
	free(file->path);
}
