/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes one CPU's ring into events. */
#ifndef DECODE_RING_H
#define DECODE_RING_H

#include "decode/id_resolver.h"
#include "decode/spool.h"
#include "model/event.h"

#define RING_EMPTY UINT64_MAX
#define RING_BLOCK_EVENTS (KTRAIL_BLOCK_SIZE / sizeof(struct ktrail_record))

struct ring {
	uint64_t next; /* when the event at the position happened, or RING_EMPTY */
	uint64_t position;
	uint64_t head; /* as last loaded */
	uint64_t due; /* an earlier head, up to which the interleaver must get */
	uint64_t time;
	uint32_t task;
	uint32_t cpu;
	uint32_t made_on; /* the CPU that the records at the position are from */

	/* Records are decoded from a copy, so that the module need not wait for the decoder. */
	uint8_t *copy;
	uint64_t copy_size; /* a position is at its remainder by this */
	uint64_t copied; /* the copy holds what lies between the position and this */
	struct spooled_ring source;
	struct id_resolver *ids;
	struct ring_stack_copy user_copy;
	uint64_t samples;
	const char *remedy; /* for damage, if that need not be ktrail's fault */

	/* For standing rings, which the module overwrites without waiting for readers. */
	bool standing;
	uint64_t calls; /* entries before the position */
	uint64_t overwritten; /* those of them that were never seen */
	uint64_t horizon; /* events before this time may be missing */
};

void ring_init(struct ring *ring, struct ktrail_ring_page *page, const void *data, uint64_t size,
	       bool standing);
void ring_release(struct ring *ring);

static inline uint64_t ring_head(const struct ring *ring)
{
	return __atomic_load_n(&ring->source.page->head, __ATOMIC_ACQUIRE);
}

/* Takes in what has been written, and sets head and next. Returns 0, or -1 after reporting. */
int ring_load(struct ring *ring);

/*
 * Decodes the events that lie before the position @stop and the time @until, for as long as a
 * whole block's worth fits before @full, and sets next. Returns the end of the events, or NULL
 * after reporting the error.
 */
struct event *ring_decode(struct ring *ring, struct event *out, const struct event *full,
			  uint64_t stop, uint64_t until);

/* Sends the plain calls that come next to @encoder, within the same bounds. False after an error. */
bool ring_encode(struct ring *ring, struct encoder *encoder, uint64_t stop, uint64_t until);

/* Lets the module reuse what has been decoded. */
void ring_give_back(struct ring *ring);

#endif
