/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the file that a process mapped, in any mount namespace, and keeps it open. */
#ifndef SYMBOLS_FILES_H
#define SYMBOLS_FILES_H

#include "elf/addr_range.h"
#include "elf/binary.h"

/* An executable mapping, as the kernel describes it. */
struct mapped_file {
	uint32_t pid;
	struct addr_range range;
	uint64_t offset;
	const char *path;
	dev_t device;
	uint64_t inode;
	uint64_t generation; /* or 0 */
	uint64_t wall_time; /* it was mapped no later than this */
};

/* A view of the file system other than ktrail's. */
struct root {
	ino_t namespace;
	struct stat folder;
	int namespace_fd; /* keeps its mounts in place after its last process */
	int fd;
};

/* A zeroed one is empty. */
struct files {
	const char *debug_dir;
	ARRAY(struct binary *) binaries;
	struct map by_status;
	struct map by_mapping;
	struct binary *vdso;
	ARRAY(struct root) roots;
	size_t copied;
};

/* Sets @root to a descriptor of the process's root, or -1 for ktrail's; unless it has gone. */
void files_find_root(struct files *files, uint32_t pid, int *root);

/* NULL for anonymous memory. A file that cannot be had gives a binary that does not load. */
struct binary *files_find(struct files *files, const struct mapped_file *file, int root);

void files_release(struct files *files);

#endif
