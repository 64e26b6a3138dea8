// SPDX-License-Identifier: GPL-2.0
/*
 * Reads physical memory from a crash dump, with libkdumpfile. That is loaded only now, since it brings
 * the C++ library and several decompressors, which would slow the start of every command.
 */
#include "dump/file.h"

#include <dlfcn.h>
#include <elf.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "dump/seekable.h"

/* The numbers and the attribute of kdumpfile.h. */
#define KDUMP_NUMBER 2
#define KDUMP_BITMAP 5
#define KDUMP_MACHPHYSADDR 1
#define KDUMP_MMAP_NEVER 0

struct attribute {
	int type;
	union {
		uint64_t number;
		void *bitmap;
	};
};

struct libkdumpfile {
	void *(*new)(void);
	void (*free)(void *context);
	const char *(*get_err)(void *context);
	int (*open_fdset)(void *context, unsigned int count, const int *fds);
	int (*get_attr)(void *context, const char *key, struct attribute *value);
	int (*set_attr)(void *context, const char *key, const struct attribute *value);
	int (*read)(void *context, int space, uint64_t address, void *to, size_t *size);
	int (*bmp_find_set)(void *bitmap, uint64_t *index);
};

struct dump_file {
	struct libkdumpfile library;
	void *context;
	void *pages; /* the bitmap of those that it holds */
	uint64_t page_size;
	int fd;
	bool elf;
};

#define SMALLEST_PAGE 4096
#define LARGEST_PAGE 65536
#define PAGE_DESCRIPTOR 24 /* all that a page of zeroes takes in the compressed format */
#define ELF_PREVIEW (64 << 10)
#define FIND(name) (library->name = dlsym(handle, "kdump_" #name))

static bool load(struct libkdumpfile *library)
{
	void *handle = dlopen("libkdumpfile.so.10", RTLD_LAZY) ?:
			       dlopen("libkdumpfile.so.12", RTLD_LAZY);

	return handle && FIND(new) && FIND(free) && FIND(get_err) && FIND(open_fdset) &&
	       FIND(get_attr) && FIND(set_attr) && FIND(read) && FIND(bmp_find_set);
}

/* The core dump of a process has no physical addresses. */
static bool is_elf_dump(struct stream *stream)
{
	const size_t size = stream_peek(stream, ELF_PREVIEW);
	const char *bytes = stream_data(stream);
	Elf64_Ehdr header;
	Elf64_Phdr segment;

	if (size < sizeof(header))
		return false;
	memcpy(&header, bytes, sizeof(header));
	if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_type != ET_CORE)
		return false;
	for (uint64_t at = header.e_phoff; header.e_phnum-- && at <= size - sizeof(segment);
	     at += sizeof(segment)) {
		memcpy(&segment, bytes + at, sizeof(segment));
		if (segment.p_type == PT_LOAD && segment.p_paddr)
			return true;
	}
	return false;
}

bool dump_file_recognize(struct stream *stream)
{
	return stream_starts(stream, "KDUMP   ", 8) || seekable_is_flattened(stream) ||
	       (stream_starts(stream, ELFMAG, SELFMAG) && is_elf_dump(stream));
}

static int set_number(struct dump_file *file, const char *key, uint64_t number)
{
	return file->library.set_attr(file->context, key,
				      &(struct attribute){ KDUMP_NUMBER, { number } });
}

/* A file that is cut short would be a bus error if it were mapped. */
static bool open_context(struct dump_file *file)
{
	const struct libkdumpfile *library = &file->library;
	struct attribute value;
	char magic[SELFMAG];

	file->elf = pread(file->fd, magic, SELFMAG, 0) == SELFMAG &&
		    !memcmp(magic, ELFMAG, SELFMAG);
	if (set_number(file, "file.mmap_policy", KDUMP_MMAP_NEVER) ||
	    library->open_fdset(file->context, 1, &file->fd) ||
	    set_number(file, "file.zero_excluded", 1))
		return false;
	/* QEMU's ELF dump of arm64 does not say. */
	if (library->get_attr(file->context, "arch.page_size", &value)) {
		value.number = SMALLEST_PAGE;
		if (set_number(file, "arch.page_size", value.number))
			return false;
	}
	file->page_size = value.number;
	if (file->page_size < SMALLEST_PAGE || file->page_size > LARGEST_PAGE ||
	    library->get_attr(file->context, "file.pagemap", &value) || value.type != KDUMP_BITMAP)
		return false;
	file->pages = value.bitmap;
	return true;
}

struct dump_file *dump_file_open(const char *name, int fd)
{
	struct dump_file *file = xcalloc(1, sizeof(*file));

	file->fd = fd;
	if (!load(&file->library)) {
		msg_error("%s is a crash dump, which needs libkdumpfile 0.5.1 or later", name);
		msg_hint(
			"install libkdumpfile10 or libkdumpfile; the static program cannot use it");
	} else if (!(file->context = file->library.new())) {
		msg_error("libkdumpfile has no memory");
	} else if (open_context(file)) {
		return file;
	} else {
		msg_error("cannot read the crash dump %s: %s", name,
			  file->library.get_err(file->context) ?: "its header is impossible");
		msg_hint(DUMP_COPY_AGAIN);
	}
	dump_file_close(file);
	return NULL;
}

void dump_file_close(struct dump_file *file)
{
	if (!file)
		return;
	/* libkdumpfile 0.5.1 crashes as it frees what it has failed to open. */
	if (file->pages)
		file->library.free(file->context);
	free(file);
}

const char *dump_file_read(struct dump_file *file, uint64_t address, void *to, size_t size)
{
	if (!file->library.read(file->context, KDUMP_MACHPHYSADDR, address, to, &size))
		return NULL;
	return file->library.get_err(file->context) ?: "its page is damaged";
}

/* In an ELF file, pages of zeroes are left out as others are. */
bool dump_file_lacks(struct dump_file *file, uint64_t address)
{
	uint64_t page = address / file->page_size;

	return !file->elf && (file->library.bmp_find_set(file->pages, &page) ||
			      page != address / file->page_size);
}

uint64_t dump_file_capacity(const struct dump_file *file)
{
	struct stat status;

	if (fstat(file->fd, &status))
		return 0;
	return file->elf ? (uint64_t)status.st_size :
			   status.st_size / PAGE_DESCRIPTOR * file->page_size;
}

bool dump_file_next_page(struct dump_file *file, uint64_t *address)
{
	const uint64_t first = *address / file->page_size + !!(*address % file->page_size);
	uint64_t page = first;

	return !file->library.bmp_find_set(file->pages, &page) && page >= first &&
	       !__builtin_mul_overflow(page, file->page_size, address);
}
