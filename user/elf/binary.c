// SPDX-License-Identifier: GPL-2.0
/* Opens a program or library, and maps between its addresses and file offsets. */
#include "elf/binary.h"

#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"
#include "elf/cfi.h"
#include "elf/source.h"
#include "elf/symtab.h"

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
	map_free(&binary->infos);
	debug_file_release(&binary->debug);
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

const char *binary_needed(const struct binary *binary, size_t index)
{
	Elf_Scn *section = elf_section(binary->elf, ".dynamic");
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header;
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getshdr(section, &header) && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_NEEDED && !index--)
			return elf_strptr(binary->elf, header.sh_link, entry.d_un.d_val);
	return NULL;
}
