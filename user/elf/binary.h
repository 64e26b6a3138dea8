/* SPDX-License-Identifier: GPL-2.0 */
/* A program or library, with its separate debug file. Each part is read when it is first needed. */
#ifndef ELF_BINARY_H
#define ELF_BINARY_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "base/array.h"
#include "base/map.h"
#include "elf/debug_file.h"
#include "elf/file.h"

/* Addresses here are the ELF file's own, as nm prints them. */
struct binary {
	char *path; /* as its process saw it */
	const char *name; /* the last part of that */
	int root; /* a descriptor of that process's root, not owned; -1 for ktrail's */
	int fd; /* or -1 */
	struct stat status;
	char *copy; /* of the whole file, in place of the descriptor */

	bool lost; /* it was not found, or was changed before it could be read */
	bool loaded;
	Elf *elf; /* NULL if the file was not found, or is no ELF file */
	GElf_Ehdr header;
	ARRAY(GElf_Phdr) segments;

	const char *debug_dir;
	struct debug_file debug;

	/* For those who know more about it. */
	struct symtab *symtab;
	struct source *source;
	struct cfi *cfi;
	struct map infos;
};

/* Takes over @fd, which is -1 for a file that could not be found. */
struct binary *binary_new(const char *path, int fd);
void binary_free(struct binary *binary);

/* Reads the file into memory, so that it may be overwritten from now on. */
void binary_copy(struct binary *binary);

/* Whether it is an ELF file and unchanged. Nothing below may be called otherwise. */
bool binary_load(struct binary *binary);

/* Both return false for what no segment loads. */
bool binary_address(const struct binary *binary, uint64_t offset, uint64_t *address);
bool binary_offset(const struct binary *binary, uint64_t address, uint64_t *offset);

/* The @size bytes at an address, or NULL. */
const void *binary_bytes(const struct binary *binary, uint64_t address, size_t size);

/* The name of a library that it needs, counting from 0; NULL after the last. */
const char *binary_needed(const struct binary *binary, size_t index);

#endif
