// SPDX-License-Identifier: GPL-2.0
/* Turns events into columns. This runs for every event that is recorded. */
#include <stdlib.h>

#include "base/alloc.h"
#include "recording/columns.h"

/* The most that one event adds to one column: a task, a context and a gap's field, with room. */
#define EVENT_LIMIT 16
/* A column's tag and length go just before its data. */
#define HEAD_ROOM (2 * VARINT_LIMIT)
#define COLUMN_SIZE (HEAD_ROOM + EVENTS_PER_CHUNK * EVENT_LIMIT)

static uint8_t *column_start(const struct encoder *encoder, int column)
{
	return encoder->memory + (column - COLUMN_OPS) * COLUMN_SIZE + HEAD_ROOM;
}

static void reset(struct encoder *encoder)
{
	*encoder = (struct encoder){ .memory = encoder->memory };
	for (int column = COLUMN_OPS; column < COLUMN_LIMIT; column++)
		encoder->ends[column] = column_start(encoder, column);
}

void encoder_init(struct encoder *encoder)
{
	encoder->memory = xmalloc((COLUMN_LIMIT - COLUMN_OPS) * COLUMN_SIZE);
	reset(encoder);
}

void encoder_free(struct encoder *encoder)
{
	free(encoder->memory);
}

static inline void put(struct encoder *encoder, enum column column, uint64_t value)
{
	encoder->ends[column] = put_varint(encoder->ends[column], value);
}

static void put_other(struct encoder *encoder, const struct event *event)
{
	uint8_t body[VARINT_LIMIT];
	size_t length = 0;

	if (event->kind == EVENT_GAP) {
		length = put_varint(body, event->count) - body;
		put(encoder, COLUMN_REST, OTHER_GAP);
	} else {
		put(encoder, COLUMN_REST, event->kind == EVENT_EXIT ? OTHER_EXIT : OTHER_BREAK);
	}
	put(encoder, COLUMN_REST, length);
	encoder->ends[COLUMN_REST] = mempcpy(encoder->ends[COLUMN_REST], body, length);
}

/* Stores all but the time and the CPU, and returns the op. */
static inline uint8_t put_details(struct encoder *encoder, struct cpu_slot *slot,
				  const struct event *event)
{
	uint16_t expected = slot->level;
	uint8_t op = 0;

	if (unlikely(event->task != slot->task || event->context != slot->context)) {
		op = OP_NEW_TASK;
		put(encoder, COLUMN_REST, slot->task = event->task);
		put(encoder, COLUMN_REST, slot->context = event->context);
	}
	if (event->kind == EVENT_ENTRY) {
		slot->level = event->depth + 1;
		put(encoder, COLUMN_FUNCS, event->func);
		if (event->stack) {
			op |= OP_HAS_STACK;
			put(encoder, COLUMN_STACKS, event->stack);
		}
	} else if (likely(event->kind == EVENT_RETURN)) {
		op |= OP_RETURN;
		expected--;
		slot->level = event->depth;
	} else {
		put_other(encoder, event);
		return op | OP_OTHER;
	}
	if (unlikely(event->depth != expected)) {
		op |= OP_NEW_DEPTH;
		put(encoder, COLUMN_REST, event->depth);
	}
	return op;
}

void encoder_add(struct encoder *encoder, const struct event *events, size_t count)
{
	/* Locals stay in registers; the encoder's members might be changed by any byte stored. */
	struct cpu_slot *slot = &encoder->slots[encoder->cpu % CPU_SLOTS];
	uint8_t *ops = encoder->ends[COLUMN_OPS], *low = encoder->ends[COLUMN_TIME_LOW];
	uint8_t *high = encoder->ends[COLUMN_TIME_HIGH];
	uint64_t time = encoder->time;

	for (const struct event *event = events; event < events + count; event++) {
		int64_t delta = event->time - time;
		uint8_t op = 0;

		time = event->time;
		*low++ = delta;
		high = put_varint(high, zigzag(delta >> 8));
		if (event->cpu != encoder->cpu) {
			op = OP_NEW_CPU;
			slot = &encoder->slots[event->cpu % CPU_SLOTS];
			put(encoder, COLUMN_CPUS, encoder->cpu = event->cpu);
		}
		*ops++ = op | put_details(encoder, slot, event);
	}
	encoder->ends[COLUMN_OPS] = ops;
	encoder->ends[COLUMN_TIME_LOW] = low;
	encoder->ends[COLUMN_TIME_HIGH] = high;
	encoder->time = time;
	encoder->count += count;
}

void encoder_flush(struct encoder *encoder, struct chunk_writer *writer)
{
	struct cursor parts[COLUMN_LIMIT];
	size_t count = 0;

	for (int column = COLUMN_OPS; column < COLUMN_LIMIT; column++) {
		uint8_t *start = column_start(encoder, column), *end = encoder->ends[column];
		uint8_t head[HEAD_ROOM];
		size_t length = put_varint(put_varint(head, column), end - start) - head;

		if (end != start)
			parts[count++] = (struct cursor){
				.next = memcpy(start - length, head, length),
				.end = end,
			};
	}
	chunk_add(writer, CHUNK_EVENTS, parts, count);
	reset(encoder);
}
