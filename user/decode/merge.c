// SPDX-License-Identifier: GPL-2.0
/* Merges the rings of a session by time, keeping each task's events in order. */
#include "decode/merge.h"

void merge_add(struct merge *merge, struct ring *ring)
{
	array_push(&merge->rings, ring);
}

void merge_release(struct merge *merge)
{
	array_free(&merge->rings);
}

void merge_mark(struct merge *merge)
{
	for (size_t i = 0; i < merge->rings.count; i++)
		merge->rings.items[i]->due = ring_head(merge->rings.items[i]);
}

static bool is_due(const struct ring *ring)
{
	return ring->position < ring->due;
}

static void sift_down(struct merge *merge, size_t at)
{
	struct ring **heap = merge->rings.items, *ring = heap[at];
	size_t child;

	while ((child = 2 * at + 1) < merge->active) {
		if (child + 1 < merge->active && heap[child + 1]->next < heap[child]->next)
			child++;
		if (heap[child]->next >= ring->next)
			break;
		heap[at] = heap[child];
		at = child;
	}
	heap[at] = ring;
}

int merge_load(struct merge *merge)
{
	struct ring **rings = merge->rings.items;

	merge->active = merge->due = 0;
	for (size_t i = 0; i < merge->rings.count; i++) {
		struct ring *ring = rings[i];

		if (ring_load(ring))
			return -1;
		merge->horizon = MAX(merge->horizon, ring->horizon);
		if (ring->next == RING_EMPTY) {
			ring_give_back(ring);
			continue;
		}
		merge->due += is_due(ring);
		rings[i] = rings[merge->active];
		rings[merge->active++] = ring;
	}
	for (size_t i = merge->active / 2; i-- > 0;)
		sift_down(merge, i);
	return 0;
}

/* The first ring may run up to, but not including, this time. */
static uint64_t turn_ends(const struct merge *merge)
{
	uint64_t next = RING_EMPTY;

	for (size_t i = 1; i <= 2 && i < merge->active; i++)
		next = MIN(next, merge->rings.items[i]->next);
	return next + (next != RING_EMPTY);
}

ssize_t merge_read(struct merge *merge, struct event events[MERGE_BATCH])
{
	const struct event *full = events + MERGE_BATCH;
	struct event *out = events;

	while (merge->due && (size_t)(full - out) >= RING_BLOCK_EVENTS) {
		struct ring *ring = merge->rings.items[0];
		bool was_due = is_due(ring);
		/* A ring passes its mark only to give what precedes another's due events. */
		uint64_t stop = was_due && merge->due == 1 ? ring->due : ring->head;

		out = ring_decode(ring, out, full, stop, turn_ends(merge));
		if (!out)
			return -1;
		merge->due -= was_due && !is_due(ring);
		sift_down(merge, 0);
	}
	for (size_t i = 0; i < merge->active; i++)
		ring_give_back(merge->rings.items[i]);
	return out - events;
}

uint64_t merge_next(const struct merge *merge)
{
	return merge->due ? merge->rings.items[0]->next : RING_EMPTY;
}
