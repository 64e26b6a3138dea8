// SPDX-License-Identifier: GPL-2.0
/*
 * Moves plain calls from a ring's records to a recording's columns, with no events in between.
 *
 * A call is plain if its ids are known, it has no values, and it has the task, CPU, context and
 * depth that the format expects next. All else is left to ring.c and recording/encode.c.
 */
#include "decode/direct.h"

#include "recording/columns.h"

#define LEVEL KTRAIL_HEAD(0, 0, 1U, 0)
#define BELOW_LABEL (KTRAIL_HEAD(0, 0, 0, 1) - 1)

/* A record is a head, a delta, and perhaps a stack. Returns the first that is left. */
static NOINLINE const uint32_t *encode_calls(struct encoder *encoder, const struct id_resolver *ids,
					     const uint32_t *at, const uint32_t *end, uint64_t time,
					     uint64_t until)
{
	struct cpu_slot *slot = &encoder->slots[encoder->cpu % CPU_SLOTS];
	uint8_t *op = encoder->ends[COLUMN_OPS], *high = encoder->ends[COLUMN_TIME_HIGH];
	uint8_t *funcs = encoder->ends[COLUMN_FUNCS];
	uint32_t expected = KTRAIL_HEAD(0, slot->context, slot->level, 0);
	uint64_t encoded = encoder->time;

	for (; at < end - 1; op++) {
		const uint32_t head = at[0], type = (head & BELOW_LABEL) - expected;

		time += at[1];
		if (unlikely(time >= until))
			break;
		if (type == KTRAIL_TYPE_RETURN - LEVEL) {
			*op = OP_RETURN;
			expected -= LEVEL;
		} else {
			const uint32_t func = id_resolver_known_func(ids, KTRAIL_HEAD_LABEL(head));
			uint32_t stack;

			if (unlikely(!func))
				break;
			if (type == KTRAIL_TYPE_ENTRY) {
				*op = OP_ENTRY;
			} else if (likely(type == KTRAIL_TYPE_ENTRY_STACK && at + 2 < end &&
					  (stack = id_resolver_known_stack(ids, at[2])))) {
				*op = OP_ENTRY | OP_HAS_STACK;
				encoder_put(encoder, COLUMN_STACKS, stack);
				at++;
			} else {
				break;
			}
			funcs = put_varint(funcs, func);
			expected += LEVEL;
		}
		at += 2;
		high = put_delta(op + OPS_TO_TIME_LOW, high, time - encoded);
		encoded = time;
	}
	slot->level = expected / LEVEL;
	encoder->count += op - encoder->ends[COLUMN_OPS];
	encoder->ends[COLUMN_OPS] = op;
	encoder->ends[COLUMN_TIME_LOW] = op + OPS_TO_TIME_LOW;
	encoder->ends[COLUMN_TIME_HIGH] = high;
	encoder->ends[COLUMN_FUNCS] = funcs;
	encoder->time = encoded;
	return at;
}

void direct_encode(struct ring *ring, struct encoder *encoder, const void *records, size_t length,
		   uint64_t until)
{
	const struct cpu_slot *slot = &encoder->slots[encoder->cpu % CPU_SLOTS];
	const size_t count = encoder->count, level = slot->level;
	const void *rest;

	if (!ring->task || ring->task != slot->task || ring->made_on != encoder->cpu ||
	    count + RING_BLOCK_EVENTS > encoder->event_limit)
		return;
	rest = encode_calls(encoder, ring->ids, records, records + length, ring->time, until);
	if (rest == records)
		return;
	ring->position += rest - records;
	ring->time = encoder->time;
	/* The level has changed by the entries less the returns. */
	ring->calls += (encoder->count - count + slot->level - level) / 2;
}
