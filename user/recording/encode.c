// SPDX-License-Identifier: GPL-2.0
/* Turns events into columns. This runs for every event that is recorded. */
#include <stdlib.h>

#include "base/alloc.h"
#include "recording/columns.h"

#define ID_LIMIT 5

/* The most that one event adds to each: for the rest, a task, a context and a sample's field. */
static const uint8_t event_limits[COLUMN_VALUES] = {
	[COLUMN_OPS] = 1,
	[COLUMN_TIME_LOW] = 1,
	[COLUMN_TIME_HIGH] = VARINT_LIMIT,
	[COLUMN_FUNCS] = ID_LIMIT,
	[COLUMN_STACKS] = ID_LIMIT,
	[COLUMN_CPUS] = ID_LIMIT,
	[COLUMN_REST] = 3 * ID_LIMIT + 4 + VARINT_LIMIT,
};

static size_t size_before(int column)
{
	size_t size = 0;

	while (--column >= COLUMN_OPS)
		size += HEAD_ROOM + (size_t)EVENTS_PER_CHUNK * event_limits[column];
	return size;
}

static uint8_t *column_start(const struct encoder *encoder, int column)
{
	return encoder->memory + size_before(column) + HEAD_ROOM;
}

static void reset(struct encoder *encoder)
{
	encoder->count = encoder->time = encoder->cpu = 0;
	memset(encoder->slots, 0, sizeof(encoder->slots));
	for (int column = COLUMN_OPS; column < COLUMN_VALUES; column++)
		encoder->ends[column] = column_start(encoder, column);
	encoder->values.length = 0;
	buffer_fill(&encoder->values, 0, HEAD_ROOM);
}

void encoder_init(struct encoder *encoder)
{
	*encoder = (struct encoder){
		.event_limit = EVENTS_PER_CHUNK,
		.values_limit = VALUES_PER_CHUNK,
		.memory = xmalloc(size_before(COLUMN_VALUES)),
	};
	reset(encoder);
}

void encoder_free(struct encoder *encoder)
{
	free(encoder->memory);
	buffer_free(&encoder->values);
}

/* Returns the end. */
static uint8_t *put_body(uint8_t *out, const struct event *event)
{
	switch (event->kind) {
	case EVENT_GAP:
		return put_varint(out, event->count);
	case EVENT_EXIT:
		return event->death ? put_varint(out, event->death) : out;
	case EVENT_SAMPLE:
		out = put_varint(put_varint(put_varint(out, event->count), event->stack),
				 event->weight);
		return event->continued ? put_varint(out, 1) : out;
	case EVENT_HANDOFF:
		return put_varint(put_varint(put_varint(out, event->link), event->via),
				  event->func);
	case EVENT_WORK:
		return put_varint(out, event->link);
	case EVENT_FATE:
		return put_varint(put_varint(put_varint(out, event->link), event->fate),
				  event->other);
	case EVENT_WOKEN:
	case EVENT_BEHIND:
		return put_varint(put_varint(out, event->sleeper), event->stack);
	case EVENT_WAIT_PART:
		out = put_varint(put_varint(out, event->sleeper), event->stack);
		return put_varint(put_varint(out, event->weight), event->state);
	default:
		return out;
	}
}

/* Latency sums get the tag 0, which readers pass over. */
static NOINLINE void put_other(struct encoder *encoder, const struct event *event)
{
	static const uint8_t tags[EVENT_INTERVAL + 1] = {
		[EVENT_GAP] = OTHER_GAP,	 [EVENT_EXIT] = OTHER_EXIT,
		[EVENT_BREAK] = OTHER_BREAK,	 [EVENT_PREEMPTED] = OTHER_PREEMPTED,
		[EVENT_BLOCKED] = OTHER_BLOCKED, [EVENT_RESUMED] = OTHER_RESUMED,
		[EVENT_SAMPLE] = OTHER_SAMPLE,	 [EVENT_HANDOFF] = OTHER_HANDOFF,
		[EVENT_WORK] = OTHER_WORK,	 [EVENT_FATE] = OTHER_FATE,
		[EVENT_WOKEN] = OTHER_WOKEN,	 [EVENT_WAIT_PART] = OTHER_WAIT_PART,
		[EVENT_BEHIND] = OTHER_BEHIND,
	};
	uint8_t body[3 * VARINT_LIMIT], *end = put_body(body, event);

	encoder_put(encoder, COLUMN_REST, tags[event->kind]);
	encoder_put(encoder, COLUMN_REST, end - body);
	encoder->ends[COLUMN_REST] = mempcpy(encoder->ends[COLUMN_REST], body, end - body);
}

static uint8_t put_values(struct encoder *encoder, const struct values *values)
{
	uint32_t size = MIN(values->size, VALUES_PER_CHUNK);

	if (!size)
		return 0;
	add_varint(&encoder->values, size);
	buffer_add(&encoder->values, values->data, size);
	return OP_HAS_VALUES;
}

/* Stores all but the time and the CPU, and returns the op. */
static inline uint8_t put_details(struct encoder *encoder, struct cpu_slot *slot,
				  const struct event *event)
{
	uint16_t expected = slot->level;
	uint8_t op = 0;

	if (unlikely(event->task != slot->task || event->context != slot->context)) {
		op = OP_NEW_TASK;
		encoder_put(encoder, COLUMN_REST, slot->task = event->task);
		encoder_put(encoder, COLUMN_REST, slot->context = event->context);
	}
	if (event->kind == EVENT_ENTRY) {
		slot->level = event->depth + 1;
		encoder_put(encoder, COLUMN_FUNCS, event->func);
		if (event->stack) {
			op |= OP_HAS_STACK;
			encoder_put(encoder, COLUMN_STACKS, event->stack);
		}
	} else if (likely(event->kind == EVENT_RETURN)) {
		op |= likely(!event->untimed) ? OP_RETURN : OP_UNTIMED;
		if (unlikely(event->untimed))
			encoder_put(encoder, COLUMN_FUNCS, event->untimed);
		expected--;
		slot->level = event->depth;
	} else {
		put_other(encoder, event);
		return op | OP_OTHER;
	}
	if (unlikely(event->depth != expected)) {
		op |= OP_NEW_DEPTH;
		encoder_put(encoder, COLUMN_REST, event->depth);
	}
	return op;
}

size_t encoder_add(struct encoder *encoder, const struct event *events, size_t count)
{
	/* Locals stay in registers; the encoder's members might be changed by any byte stored. */
	struct cpu_slot *slot = &encoder->slots[encoder->cpu % CPU_SLOTS];
	uint8_t *ops = encoder->ends[COLUMN_OPS], *low = encoder->ends[COLUMN_TIME_LOW];
	uint8_t *high = encoder->ends[COLUMN_TIME_HIGH];
	uint64_t time = encoder->time;
	const struct event *event = events;
	const struct event *end = events + MIN(count, encoder->event_limit - encoder->count);

	for (; event < end; event++) {
		uint8_t op = 0;

		high = put_delta(low++, high, event->time - time);
		time = event->time;
		if (event->cpu != encoder->cpu) {
			op = OP_NEW_CPU;
			slot = &encoder->slots[event->cpu % CPU_SLOTS];
			encoder_put(encoder, COLUMN_CPUS, encoder->cpu = event->cpu);
		}
		if (unlikely(event->values) && event->kind <= EVENT_RETURN) {
			op |= put_values(encoder, event->values);
			if (encoder->values.length >= encoder->values_limit)
				end = event + 1;
		}
		*ops++ = op | put_details(encoder, slot, event);
	}
	encoder->ends[COLUMN_OPS] = ops;
	encoder->ends[COLUMN_TIME_LOW] = low;
	encoder->ends[COLUMN_TIME_HIGH] = high;
	encoder->time = time;
	encoder->count += end - events;
	return end - events;
}

void encoder_flush(struct encoder *encoder, struct chunk_writer *writer)
{
	uint8_t *values = (uint8_t *)encoder->values.data;
	struct cursor parts[COLUMN_LIMIT];
	size_t count = 0;

	for (int column = COLUMN_OPS; column < COLUMN_LIMIT; column++) {
		bool fixed = column != COLUMN_VALUES;
		uint8_t *start = fixed ? column_start(encoder, column) : values + HEAD_ROOM;
		uint8_t *end = fixed ? encoder->ends[column] : values + encoder->values.length;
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
