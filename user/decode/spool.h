/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The spool: a temporary file that takes a ring's blocks while decoding lags, so the ring has room.
 *
 * One thread saves and another reads, and neither ever waits for the other. Bytes keep their ring
 * positions. Those from `taken` up to `saved` are in the file, and later ones are in the ring.
 */
#ifndef DECODE_SPOOL_H
#define DECODE_SPOOL_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "ktrail.h"

/* The file is shared out among the rings in pieces of this size. */
#define SPOOL_EXTENT (256U << 10)
#define SPOOL_MAX_SIZE (1U << 30)
#define SPOOL_MAX_EXTENTS (SPOOL_MAX_SIZE / SPOOL_EXTENT)

/* Only the saving thread changes it. */
struct spool {
	const char *folder;
	uint64_t limit; /* bytes */
	int fd; /* -1 until something is saved */
	int error; /* the errno of the latest failure to save */
	bool filled; /* the limit has been reached */
	uint32_t extents; /* in the file */
	uint32_t free_count;
	uint16_t free[SPOOL_MAX_EXTENTS];
};

struct spooled_ring {
	struct ktrail_ring_page *page;
	const uint8_t *data;
	uint64_t size;
	struct spool *spool; /* NULL if nothing saves it */
	struct spooled_ring *next; /* for whoever saves it */

	uint64_t taken; /* the reader has finished with all before this */
	uint64_t saved;
	/* Position P is in extents[P / SPOOL_EXTENT % SPOOL_MAX_EXTENTS]. */
	uint16_t *extents;
	uint64_t first, end; /* the values of P / SPOOL_EXTENT that have an extent */
};

/* The file takes at most @limit bytes, and at most half of the room that @folder has. */
void spool_init(struct spool *spool, const char *folder, uint64_t limit);
void spool_release(struct spool *spool);

void spool_add(struct spool *spool, struct spooled_ring *ring);
void spooled_ring_release(struct spooled_ring *ring);

/* For the saving thread. */

/* Frees the extents that the reader has finished with, and returns its position. */
uint64_t spool_reclaim(struct spooled_ring *ring);
/* Moves the finished blocks to the file, if over @keep bytes. False if some found no room. */
bool spool_save(struct spooled_ring *ring, uint64_t keep);

/* For the reading thread. */

static inline uint64_t spool_saved(const struct spooled_ring *ring)
{
	return __atomic_load_n(&ring->saved, __ATOMIC_ACQUIRE);
}

/*
 * Copies @length bytes that have been written, or fewer that end with a block. They must not cross
 * a multiple of the ring's size or of SPOOL_EXTENT. Returns how many, or -1 after reporting.
 */
ssize_t spool_read(struct spooled_ring *ring, uint64_t position, void *out, size_t length);

/* Lets the module and the spool reuse all before @position. */
void spool_give_back(struct spooled_ring *ring, uint64_t position);

#endif
