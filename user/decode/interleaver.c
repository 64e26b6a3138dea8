// SPDX-License-Identifier: GPL-2.0
/* Interleaves the rings of a session by time, keeping each task's events in order. */
#include "decode/interleaver.h"

/* Ends soon after its first event, so that the encoder can take over again. */
#define SHORT_BATCH (RING_BLOCK_EVENTS + 128)

void interleaver_add(struct interleaver *interleaver, struct ring *ring)
{
	array_push(&interleaver->rings, ring);
}

void interleaver_release(struct interleaver *interleaver)
{
	array_free(&interleaver->rings);
}

void interleaver_mark(struct interleaver *interleaver)
{
	for (size_t i = 0; i < interleaver->rings.count; i++)
		interleaver->rings.items[i]->due = ring_head(interleaver->rings.items[i]);
}

static bool is_due(const struct ring *ring)
{
	return ring->position < ring->due;
}

static void sift_down(struct interleaver *interleaver, size_t at)
{
	struct ring **heap = interleaver->rings.items, *ring = heap[at];
	size_t child;

	while ((child = 2 * at + 1) < interleaver->active) {
		if (child + 1 < interleaver->active && heap[child + 1]->next < heap[child]->next)
			child++;
		if (heap[child]->next >= ring->next)
			break;
		heap[at] = heap[child];
		at = child;
	}
	heap[at] = ring;
}

int interleaver_load(struct interleaver *interleaver)
{
	struct ring **rings = interleaver->rings.items;

	interleaver->active = interleaver->due = 0;
	for (size_t i = 0; i < interleaver->rings.count; i++) {
		struct ring *ring = rings[i];

		if (ring_load(ring))
			return -1;
		interleaver->horizon = MAX(interleaver->horizon, ring->horizon);
		if (ring->next == RING_EMPTY) {
			ring_give_back(ring);
			continue;
		}
		interleaver->due += is_due(ring);
		rings[i] = rings[interleaver->active];
		rings[interleaver->active++] = ring;
	}
	for (size_t i = interleaver->active / 2; i-- > 0;)
		sift_down(interleaver, i);
	return 0;
}

/* The first ring may run up to, but not including, this time. */
static uint64_t turn_ends(const struct interleaver *interleaver)
{
	uint64_t next = RING_EMPTY;

	for (size_t i = 1; i <= 2 && i < interleaver->active; i++)
		next = MIN(next, interleaver->rings.items[i]->next);
	return next + (next != RING_EMPTY);
}

ssize_t interleaver_read(struct interleaver *interleaver, struct event events[INTERLEAVER_BATCH])
{
	const struct event *full = events +
				   (interleaver->encoder ? SHORT_BATCH : INTERLEAVER_BATCH);
	struct event *out = events;

	while (interleaver->due && (size_t)(full - out) >= RING_BLOCK_EVENTS) {
		struct ring *ring = interleaver->rings.items[0];
		bool was_due = is_due(ring);
		/* A ring passes its mark only to give what precedes another's due events. */
		uint64_t stop = was_due && interleaver->due == 1 ? ring->due : ring->head;
		uint64_t until = turn_ends(interleaver);

		if (out == events && interleaver->encoder &&
		    !ring_encode(ring, interleaver->encoder, stop, until))
			return -1;
		out = ring_decode(ring, out, full, stop, until);
		if (!out)
			return -1;
		interleaver->due -= was_due && !is_due(ring);
		sift_down(interleaver, 0);
	}
	for (size_t i = 0; i < interleaver->active; i++)
		ring_give_back(interleaver->rings.items[i]);
	return out - events;
}

uint64_t interleaver_next(const struct interleaver *interleaver)
{
	return interleaver->due ? interleaver->rings.items[0]->next : RING_EMPTY;
}
