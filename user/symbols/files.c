// SPDX-License-Identifier: GPL-2.0
/* Finds the file that a process mapped, in any mount namespace, and keeps it open. */
#include "symbols/files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/units.h"

#define MAX_ROOTS 256
#define MAX_COPY (8 << 20)
#define MAX_COPIES (128 << 20)
#define DELETED " (deleted)"

static bool read_root(const char *process, struct root *root)
{
	struct stat namespace;
	char path[48];

	snprintf(path, sizeof(path), "/proc/%s/ns/mnt", process);
	if (stat(path, &namespace))
		return false;
	root->namespace = namespace.st_ino;
	snprintf(path, sizeof(path), "/proc/%s/root", process);
	return !stat(path, &root->folder);
}

static bool same_root(const struct root *a, const struct root *b)
{
	return a->namespace == b->namespace && a->folder.st_dev == b->folder.st_dev &&
	       a->folder.st_ino == b->folder.st_ino;
}

void files_find_root(struct files *files, uint32_t pid, int *fd)
{
	struct root root = { .namespace_fd = -1, .fd = -1 };
	char path[48];

	if (!files->roots.count && read_root("self", &root))
		array_push(&files->roots, root);
	snprintf(path, sizeof(path), "%u", pid);
	if (!read_root(path, &root))
		return;
	for (size_t i = 0; i < files->roots.count; i++) {
		if (same_root(&files->roots.items[i], &root)) {
			*fd = files->roots.items[i].fd;
			return;
		}
	}
	snprintf(path, sizeof(path), "/proc/%u/root", pid);
	root.fd = files->roots.count < MAX_ROOTS ? open(path, O_PATH | O_CLOEXEC) : -1;
	if (root.fd < 0)
		return;
	snprintf(path, sizeof(path), "/proc/%u/ns/mnt", pid);
	root.namespace_fd = open(path, O_RDONLY | O_CLOEXEC);
	array_push(&files->roots, root);
	*fd = root.fd;
}

static uint32_t add_binary(struct files *files, const char *path, int fd)
{
	struct binary *binary = binary_new(path, fd);

	binary->debug_dir = files->debug_dir;
	array_push(&files->binaries, binary);
	return files->binaries.count;
}

/* Every 64-bit process has the same one as ktrail. */
static struct binary *find_vdso(struct files *files)
{
	const Elf64_Ehdr *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (files->vdso)
		return files->vdso;
	add_binary(files, "[vdso]", -1);
	files->vdso = *array_last(&files->binaries);
	if (header) {
		files->vdso->status.st_size = header->e_shoff +
					      header->e_shnum * header->e_shentsize;
		files->vdso->copy = xmemdup(header, files->vdso->status.st_size);
	}
	return files->vdso;
}

static bool is_same_file(const struct mapped_file *file, int fd, const struct stat *status)
{
	struct statfs filesystem;

	if (status->st_ino == file->inode && status->st_dev == file->device)
		return true;
	/* These give stat() other devices than the kernel's own, and overlayfs marks high bits. */
	return (uint32_t)status->st_ino == (uint32_t)file->inode && !fstatfs(fd, &filesystem) &&
	       (filesystem.f_type == OVERLAYFS_SUPER_MAGIC ||
		filesystem.f_type == BTRFS_SUPER_MAGIC);
}

/* An inode's number survives overwriting, and is soon reused. A future date proves nothing. */
static bool written_since(const struct mapped_file *file, const struct stat *status)
{
	uint64_t written = timespec_ns(status->st_mtim);

	return written > file->wall_time && written <= clock_ns(CLOCK_REALTIME);
}

static int try_path(const struct mapped_file *file, int root, const char *path, struct stat *status)
{
	int fd = open_regular(root, path, 0, status);

	if (fd < 0 || (is_same_file(file, fd, status) && !written_since(file, status)))
		return fd;
	close(fd);
	return -1;
}

static int open_mapped(const struct mapped_file *file, int root, struct stat *status)
{
	char path[PATH_MAX + 32];
	int fd = try_path(file, root, file->path, status);

	if (fd >= 0)
		return fd;
	snprintf(path, sizeof(path), "/proc/%u/map_files/%" PRIx64 "-%" PRIx64, file->pid,
		 file->range.start, file->range.end);
	fd = try_path(file, -1, path, status);
	if (fd >= 0)
		return fd;
	/* Those links take privileges. These do not. */
	snprintf(path, sizeof(path), "/proc/%u/exe", file->pid);
	fd = try_path(file, -1, path, status);
	if (fd >= 0)
		return fd;
	snprintf(path, sizeof(path), "/proc/%u/root%s", file->pid, file->path);
	fd = try_path(file, -1, path, status);
	return fd < 0 && root >= 0 ? try_path(file, -1, file->path, status) : fd;
}

/* Packages are updated by renaming, which leaves an open file intact. cp writes in place. */
static bool worth_copying(const struct files *files, const struct binary *binary)
{
	return strncmp(binary->path, "/usr/", 5) && strncmp(binary->path, "/lib", 4) &&
	       binary->status.st_size <= MAX_COPY && files->copied < MAX_COPIES;
}

static uint32_t adopt(struct files *files, const char *path, int root, int fd,
		      const struct stat *status)
{
	uint64_t facts[] = { status->st_dev, status->st_ino, status->st_size,
			     timespec_ns(status->st_mtim) };
	uint64_t key = hash_bytes(0, facts, sizeof(facts));
	uint32_t id = map_get(&files->by_status, key);
	struct binary *binary;

	if (id) {
		close(fd);
		return id;
	}
	id = add_binary(files, path, fd);
	map_set(&files->by_status, key, id);
	binary = files->binaries.items[id - 1];
	binary->root = root;
	if (worth_copying(files, binary)) {
		binary_copy(binary);
		files->copied += binary->status.st_size;
	}
	return id;
}

static struct binary *find_file(struct files *files, const struct mapped_file *file, int root)
{
	uint64_t facts[] = { file->device, file->inode, file->generation };
	uint64_t key =
		hash_bytes(hash_bytes(0, facts, sizeof(facts)), file->path, strlen(file->path));
	struct stat status;
	int fd = file->inode ? open_mapped(file, root, &status) : -1;
	uint32_t id = fd < 0 ? map_get(&files->by_mapping, key) :
			       adopt(files, file->path, root, fd, &status);

	if (!id)
		id = add_binary(files, file->path, -1);
	map_set(&files->by_mapping, key, id);
	return files->binaries.items[id - 1];
}

struct binary *files_find(struct files *files, const struct mapped_file *file, int root)
{
	struct mapped_file present = *file;
	size_t length = strlen(file->path);
	struct binary *binary;
	char *path;

	if (!strcmp(file->path, "[vdso]"))
		return file->range.start >> 32 ? find_vdso(files) : find_file(files, file, root);
	if (!file->inode)
		return NULL;
	if (length > strlen(DELETED) && !strcmp(file->path + length - strlen(DELETED), DELETED))
		length -= strlen(DELETED);
	present.path = path = xstrndup(file->path, length);
	binary = find_file(files, &present, root);
	free(path);
	return binary;
}

void files_release(struct files *files)
{
	for (size_t i = 0; i < files->binaries.count; i++)
		binary_free(files->binaries.items[i]);
	for (size_t i = 0; i < files->roots.count; i++) {
		if (files->roots.items[i].fd >= 0)
			close(files->roots.items[i].fd);
		if (files->roots.items[i].namespace_fd >= 0)
			close(files->roots.items[i].namespace_fd);
	}
	array_free(&files->binaries);
	array_free(&files->roots);
	map_free(&files->by_status);
	map_free(&files->by_mapping);
}
