// SPDX-License-Identifier: GPL-2.0
/* The spool: a temporary file that takes a ring's blocks while decoding lags, so the ring has room. */
#include "decode/spool.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/temporary.h"

void spool_init(struct spool *spool, const char *folder, uint64_t limit)
{
	*spool = (struct spool){ .folder = folder, .limit = MIN(limit, SPOOL_MAX_SIZE), .fd = -1 };
}

void spool_release(struct spool *spool)
{
	if (spool->fd >= 0)
		close(spool->fd);
}

void spool_add(struct spool *spool, struct spooled_ring *ring)
{
	ring->spool = spool;
	ring->extents = xcalloc(SPOOL_MAX_EXTENTS, sizeof(*ring->extents));
}

void spooled_ring_release(struct spooled_ring *ring)
{
	free(ring->extents);
}

static uint16_t *extent_at(const struct spooled_ring *ring, uint64_t index)
{
	return &ring->extents[index % SPOOL_MAX_EXTENTS];
}

static off_t file_offset(const struct spooled_ring *ring, uint64_t position)
{
	return (off_t)*extent_at(ring, position / SPOOL_EXTENT) * SPOOL_EXTENT +
	       position % SPOOL_EXTENT;
}

/* Both threads do this, and the tail must never move back. */
static void advance_tail(struct spooled_ring *ring, uint64_t position)
{
	__u64 tail = __atomic_load_n(&ring->page->tail, __ATOMIC_RELAXED);

	while (tail < position &&
	       !__atomic_compare_exchange_n(&ring->page->tail, &tail, position, true,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		;
}

uint64_t spool_reclaim(struct spooled_ring *ring)
{
	const uint64_t taken = __atomic_load_n(&ring->taken, __ATOMIC_ACQUIRE);
	struct spool *spool = ring->spool;

	while (ring->first < ring->end &&
	       (taken >= ring->saved || ring->first < taken / SPOOL_EXTENT))
		spool->free[spool->free_count++] = *extent_at(ring, ring->first++);
	if (ring->first == ring->end)
		ring->first = ring->end = taken / SPOOL_EXTENT;
	return taken;
}

static bool open_file(struct spool *spool)
{
	struct statvfs room;

	spool->fd = temporary_open(spool->folder);
	if (spool->fd < 0) {
		spool->error = errno;
		return false;
	}
	/* A file system with no set size reports no blocks. */
	if (!fstatvfs(spool->fd, &room) && room.f_blocks)
		spool->limit = MIN(spool->limit, (uint64_t)room.f_bavail * room.f_frsize / 2);
	return true;
}

static bool add_extent(struct spooled_ring *ring)
{
	struct spool *spool = ring->spool;

	if (spool->fd < 0 && !open_file(spool))
		return false;
	if (!spool->free_count && spool->extents >= spool->limit / SPOOL_EXTENT) {
		spool->filled = true;
		return false;
	}
	*extent_at(ring, ring->end++) = spool->free_count ? spool->free[--spool->free_count] :
							    spool->extents++;
	return true;
}

/* The reader may pass these bytes meanwhile, and the module overwrite them; then nobody reads them. */
static bool save_range(struct spooled_ring *ring, uint64_t from, uint64_t to)
{
	ssize_t written;

	if (from / SPOOL_EXTENT == ring->end && !add_extent(ring))
		return false;
	written = pwrite(ring->spool->fd, ring->data + (from & (ring->size - 1)), to - from,
			 file_offset(ring, from));
	if (written != (ssize_t)(to - from)) {
		ring->spool->error = written < 0 ? errno : ENOSPC;
		return false;
	}
	__atomic_store_n(&ring->saved, to, __ATOMIC_RELEASE);
	advance_tail(ring, to);
	return true;
}

bool spool_save(struct spooled_ring *ring, uint64_t keep)
{
	const uint64_t head = __atomic_load_n(&ring->page->head, __ATOMIC_ACQUIRE);
	const uint64_t end = head - head % KTRAIL_BLOCK_SIZE, step = MIN(ring->size, SPOOL_EXTENT);
	const uint64_t taken = spool_reclaim(ring);
	uint64_t from = MAX(taken, ring->saved);

	/* The reader reports a head that is out of range. */
	if (end <= from + keep || end > from + ring->size)
		return true;
	for (uint64_t to; from < end; from = to) {
		to = MIN(end, from - from % step + step);
		if (!save_range(ring, from, to))
			return false;
	}
	return true;
}

ssize_t spool_read(struct spooled_ring *ring, uint64_t position, void *out, size_t length)
{
	uint64_t saved = spool_saved(ring);
	ssize_t got;

	if (saved <= position) {
		memcpy(out, ring->data + (position & (ring->size - 1)), length);
		/* The copy is good unless its bytes were saved, and so given up, before it ended. */
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		saved = spool_saved(ring);
		if (saved <= position)
			return length;
	}
	length = MIN(length, saved - position);
	got = TEMP_FAILURE_RETRY(pread(ring->spool->fd, out, length, file_offset(ring, position)));
	if (got == (ssize_t)length)
		return got;
	errno = got < 0 ? errno : EIO;
	msg_errno("cannot read back the events that waited in %s", ring->spool->folder);
	msg_hint("set TMPDIR to another folder");
	return -1;
}

void spool_give_back(struct spooled_ring *ring, uint64_t position)
{
	__atomic_store_n(&ring->taken, position, __ATOMIC_RELEASE);
	advance_tail(ring, position);
}
