/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Merges the rings of a session by time, keeping each task's events in order.
 *
 * Heads cannot be loaded all at once, so one look may show a task's event on one CPU and miss
 * its earlier one on another. A pass therefore looks twice:
 *
 *	merge_mark()	what is written by now is due
 *	merge_add()	for each ring that has appeared
 *	merge_load()	whatever came before something due is visible by now
 *	merge_read()	until it returns 0, which it does once nothing is due
 */
#ifndef DECODE_MERGE_H
#define DECODE_MERGE_H

#include <sys/types.h>

#include "decode/ring.h"

#define MERGE_BATCH (3 * RING_BLOCK_EVENTS)

struct merge {
	ARRAY(struct ring *) rings; /* the first `active` of them are a heap, ordered by next */
	size_t active;
	size_t due; /* rings that have not reached their mark */
	uint64_t horizon; /* the latest of the rings' horizons */
};

/* The caller keeps owning the ring. */
void merge_add(struct merge *merge, struct ring *ring);
void merge_release(struct merge *merge);

void merge_mark(struct merge *merge);

/* These return -1 after reporting an error. */
int merge_load(struct merge *merge);
ssize_t merge_read(struct merge *merge, struct event events[MERGE_BATCH]);

/* When the next event happened, or RING_EMPTY. */
uint64_t merge_next(const struct merge *merge);

#endif
