// SPDX-License-Identifier: GPL-2.0
/* An arena that goes on in a temporary file once it is large, so that memory is no limit. */
#include "views/tui/store.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/message.h"
#include "base/temporary.h"

#define BLOCK_SIZE (16 << 20)
#define MEMORY_SHARE 8 /* one part in this many */

static size_t memory_limit(void)
{
	size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * getpagesize();
	struct rlimit data;

	return (getrlimit(RLIMIT_DATA, &data) ? memory : MIN(memory, data.rlim_cur)) / MEMORY_SHARE;
}

/* The room is allocated first, since a full disk would otherwise show as SIGBUS. */
static void *map_file(struct store *store, size_t size)
{
	const char *folder = temporary_large_folder();
	void *data = MAP_FAILED;

	if (!store->in_file)
		store->fd = temporary_open(folder);
	if (store->fd >= 0)
		errno = posix_fallocate(store->fd, store->in_file, size);
	if (store->fd >= 0 && !errno)
		data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, store->fd,
			    store->in_file);
	if (data == MAP_FAILED)
		die("cannot keep the calls in a file in %s: %s; set TMPDIR to a folder with room",
		    folder, strerror(errno));
	store->in_file += size;
	return data;
}

static void add_block(struct store *store, size_t size)
{
	void *data = MAP_FAILED;

	if (!store->in_memory || store->in_memory + size <= memory_limit())
		data = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (data == MAP_FAILED)
		data = map_file(store, size);
	else
		store->in_memory += size;
	array_push(&store->blocks, (struct store_block){ data, size });
	store->used = 0;
}

void *store_take(struct store *store, size_t size)
{
	size = roundup(size, sizeof(uint64_t));
	if (!store->blocks.count || store->used + size > array_last(&store->blocks)->size)
		add_block(store, roundup(size, BLOCK_SIZE));
	store->used += size;
	return array_last(&store->blocks)->data + store->used - size;
}

void store_free(struct store *store)
{
	for (size_t i = 0; i < store->blocks.count; i++)
		munmap(store->blocks.items[i].data, store->blocks.items[i].size);
	array_free(&store->blocks);
	if (store->in_file)
		close(store->fd);
}
