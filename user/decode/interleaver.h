/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Interleaves the rings of a session by time, keeping each task's events in order.
 *
 * Heads cannot be loaded all at once, so one look may show a task's event on one CPU and miss
 * its earlier one on another. A pass therefore looks twice:
 *
 *	interleaver_mark()	what is written by now is due
 *	interleaver_add()	for each ring that has appeared
 *	interleaver_load()	whatever came before something due is visible by now
 *	interleaver_read()	until it returns 0, which it does once nothing is due
 */
#ifndef DECODE_INTERLEAVER_H
#define DECODE_INTERLEAVER_H

#include <sys/types.h>

#include "decode/ring.h"

#define INTERLEAVER_BATCH (3 * RING_BLOCK_EVENTS)

struct interleaver {
	ARRAY(struct ring *) rings; /* the first `active` of them are a heap, ordered by next */
	size_t active;
	size_t due; /* rings that have not reached their mark */
	uint64_t horizon; /* the latest of the rings' horizons */
	struct encoder *encoder; /* or NULL: it takes the plain calls that would open a batch */
};

/* The caller keeps owning the ring. */
void interleaver_add(struct interleaver *interleaver, struct ring *ring);
void interleaver_release(struct interleaver *interleaver);

void interleaver_mark(struct interleaver *interleaver);

/* These return -1 after reporting an error. */
int interleaver_load(struct interleaver *interleaver);
ssize_t interleaver_read(struct interleaver *interleaver, struct event events[INTERLEAVER_BATCH]);

/* When the next event happened, or RING_EMPTY. */
uint64_t interleaver_next(const struct interleaver *interleaver);

#endif
