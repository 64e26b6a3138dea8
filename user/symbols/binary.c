// SPDX-License-Identifier: GPL-2.0
/* A program or library, with its separate debug file. */
#include "symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "symbols/cfi.h"
#include "symbols/proc.h"
#include "symbols/source.h"
#include "symbols/symtab.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

int open_regular(int root, const char *path, int flags, struct stat *status)
{
	int fd;

	if (root >= 0)
		path += strspn(path, "/");
	else
		root = AT_FDCWD;
	/* Merely opening a device can have effects. */
	if (fstatat(root, path, status, 0) || !S_ISREG(status->st_mode))
		return -1;
	fd = openat(root, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags);
	if (fd >= 0 && (fstat(fd, status) || !S_ISREG(status->st_mode))) {
		close(fd);
		return -1;
	}
	return fd;
}

struct binary *binary_new(const char *path, int fd)
{
	struct binary *binary = xmalloc(sizeof(*binary));

	*binary = (struct binary){ .path = xstrdup(path), .root = -1, .fd = fd };
	binary->name = basename(binary->path);
	if (fd >= 0)
		fstat(fd, &binary->status);
	return binary;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	symtab_free(binary->symtab);
	source_free(binary->source);
	cfi_free(binary->cfi);
	map_free(&binary->places);
	dwarf_end(binary->dwarf);
	elf_end(binary->debug);
	elf_end(binary->elf);
	array_free(&binary->segments);
	if (binary->fd >= 0)
		close(binary->fd);
	free(binary->copy);
	free(binary->path);
	free(binary);
}

static bool unchanged(const struct binary *binary)
{
	struct stat now;

	return binary->copy || (!fstat(binary->fd, &now) && now.st_size == binary->status.st_size &&
				timespec_ns(now.st_mtim) == timespec_ns(binary->status.st_mtim));
}

void binary_copy(struct binary *binary)
{
	char *copy = xmalloc(binary->status.st_size + 1);

	if (pread(binary->fd, copy, binary->status.st_size, 0) != binary->status.st_size ||
	    !unchanged(binary)) {
		free(copy);
		return;
	}
	binary->copy = copy;
	close(binary->fd);
	binary->fd = -1;
}

static void load(struct binary *binary)
{
	GElf_Phdr segment;

	elf_version(EV_CURRENT);
	/* The kernel puts other tracers' uprobes into any private mapping that is not writable. */
	binary->elf = binary->copy ? elf_memory(binary->copy, binary->status.st_size) :
				     elf_begin(binary->fd, ELF_C_READ_MMAP_PRIVATE, NULL);
	if (!gelf_getehdr(binary->elf, &binary->header)) {
		elf_end(binary->elf);
		binary->elf = NULL;
		return;
	}
	for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
		array_push(&binary->segments, segment);
}

bool binary_load(struct binary *binary)
{
	/* Also guards against SIGBUS, which touching a mapped file that has shrunk would raise. */
	binary->lost = !unchanged(binary);
	if (binary->lost)
		return false;
	if (!binary->loaded)
		load(binary);
	binary->loaded = true;
	return binary->elf;
}

bool binary_address(const struct binary *binary, uint64_t offset, uint64_t *address)
{
	for (size_t i = 0; i < binary->segments.count; i++) {
		const GElf_Phdr *segment = &binary->segments.items[i];

		if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz) {
			*address = segment->p_vaddr + (offset - segment->p_offset);
			return true;
		}
	}
	return false;
}

bool binary_offset(const struct binary *binary, uint64_t address, uint64_t *offset)
{
	for (size_t i = 0; i < binary->segments.count; i++) {
		const GElf_Phdr *segment = &binary->segments.items[i];

		if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz) {
			*offset = segment->p_offset + (address - segment->p_vaddr);
			return true;
		}
	}
	return false;
}

const void *binary_bytes(const struct binary *binary, uint64_t address, size_t size)
{
	size_t length = 0;
	const char *file = elf_rawfile(binary->elf, &length);
	uint64_t offset;

	if (!file || !binary_offset(binary, address, &offset) || offset > length ||
	    size > length - offset)
		return NULL;
	return file + offset;
}

Elf_Scn *binary_section(Elf *elf, const char *name)
{
	GElf_Shdr header;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS &&
		    !strcmp(elf_strptr(elf, names, header.sh_name) ?: "", name))
			return section;
	return NULL;
}

const char *binary_needed(const struct binary *binary, size_t index)
{
	Elf_Scn *section = binary_section(binary->elf, ".dynamic");
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getshdr(section, &header) && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_NEEDED && !index--)
			return elf_strptr(binary->elf, header.sh_link, entry.d_un.d_val);
	return NULL;
}

/* By build id, or where there is none by the debug link's checksum. */
static bool belongs_to(Elf *debug, const struct binary *binary)
{
	const void *wanted, *found;
	ssize_t length = dwelf_elf_gnu_build_id(binary->elf, &wanted);
	const char *bytes;
	GElf_Word sum;
	size_t size;

	if (length > 0)
		return dwelf_elf_gnu_build_id(debug, &found) == length &&
		       !memcmp(wanted, found, length);
	bytes = elf_rawfile(debug, &size);
	return bytes && dwelf_elf_gnu_debuglink(binary->elf, &sum) &&
	       crc32_z(0, (const Bytef *)bytes, size) == sum;
}

static void try_debug_file(struct binary *binary, int root, const char *path)
{
	struct stat status;
	int fd = binary->debug ? -1 : open_regular(root, path, 0, &status);
	Elf *elf;

	if (fd < 0)
		return;
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	if (elf && status.st_ino != binary->status.st_ino && belongs_to(elf, binary) &&
	    !elf_cntl(elf, ELF_C_FDREAD))
		binary->debug = elf;
	else
		elf_end(elf);
	close(fd);
}

/* Frees the path. */
static void try_both_roots(struct binary *binary, char *path)
{
	if (binary->root >= 0)
		try_debug_file(binary, binary->root, path);
	try_debug_file(binary, -1, path);
	free(path);
}

static void seek_by_build_id(struct binary *binary, const char *folder)
{
	const void *id;
	ssize_t length = dwelf_elf_gnu_build_id(binary->elf, &id);
	struct buffer path = { 0 };

	if (length <= 0)
		return;
	buffer_printf(&path, "%s/.build-id/", folder);
	for (ssize_t i = 0; i < length; i++)
		buffer_printf(&path, i ? "%02x" : "%02x/", ((const uint8_t *)id)[i]);
	buffer_puts(&path, ".debug");
	try_both_roots(binary, buffer_string(&path));
}

static void seek_by_link(struct binary *binary)
{
	GElf_Word sum;
	const char *link = dwelf_elf_gnu_debuglink(binary->elf, &sum), *path = binary->path;
	int folder = binary->name - path;

	if (!link)
		return;
	try_both_roots(binary, xasprintf("%.*s%s", folder, path, link));
	try_both_roots(binary, xasprintf("%.*s.debug/%s", folder, path, link));
	if (binary->debug_dir) {
		try_both_roots(binary, xasprintf("%s/%s", binary->debug_dir, link));
		try_both_roots(binary,
			       xasprintf("%s%.*s%s", binary->debug_dir, folder, path, link));
	}
	try_both_roots(binary, xasprintf(SYSTEM_DEBUG_DIR "%.*s%s", folder, path, link));
}

Elf *binary_debug_file(struct binary *binary)
{
	if (!binary->debug_sought && !binary_section(binary->elf, ".debug_info")) {
		if (binary->debug_dir)
			seek_by_build_id(binary, binary->debug_dir);
		seek_by_build_id(binary, SYSTEM_DEBUG_DIR);
		seek_by_link(binary);
	}
	binary->debug_sought = true;
	return binary->debug;
}

Dwarf *binary_dwarf(struct binary *binary)
{
	if (!binary->dwarf_sought)
		binary->dwarf = dwarf_begin_elf(binary_debug_file(binary) ?: binary->elf,
						DWARF_C_READ, NULL);
	binary->dwarf_sought = true;
	return binary->dwarf;
}
