// SPDX-License-Identifier: GPL-2.0
/* Decodes an EVENTS chunk's columns into events. The input may be damaged. */
#include "recording/columns.h"

void decoder_init(struct decoder *decoder, struct cursor payload)
{
	struct cursor body;
	uint64_t tag;

	*decoder = (struct decoder){ 0 };
	while (take_field(&payload, &tag, &body))
		if (tag < COLUMN_LIMIT)
			decoder->columns[tag] = body;
	decoder->bad = payload.bad;
}

/* For a number that later versions may have more of: `limit` stands for those. */
static uint8_t take_choice(struct cursor *body, uint8_t limit)
{
	uint64_t choice = take_varint(body);

	return MIN(choice, limit);
}

/* These two return false for an event that this version does not know. */
static bool take_body(struct cursor *body, struct event *event)
{
	switch (event->kind) {
	case EVENT_GAP:
		event->count = take_bounded(body, UINT32_MAX);
		return true;
	case EVENT_EXIT:
		event->death = cursor_left(body) ? take_choice(body, DEATHS) % DEATHS : DEATH_EXIT;
		return true;
	case EVENT_SAMPLE:
		event->count = take_bounded(body, UINT32_MAX);
		event->stack = take_bounded(body, UINT32_MAX);
		event->weight = take_varint(body);
		event->continued = cursor_left(body) && take_varint(body);
		return true;
	case EVENT_HANDOFF:
		event->link = take_bounded(body, UINT32_MAX);
		event->via = take_choice(body, VIAS);
		event->func = take_bounded(body, UINT32_MAX);
		return event->via < VIAS;
	case EVENT_WORK:
		event->link = take_bounded(body, UINT32_MAX);
		return true;
	case EVENT_FATE:
		event->link = take_bounded(body, UINT32_MAX);
		event->fate = take_choice(body, FATES);
		event->other = take_bounded(body, UINT32_MAX);
		return event->fate < FATES;
	case EVENT_WOKEN:
	case EVENT_BEHIND:
	case EVENT_WAIT_PART:
		event->sleeper = take_bounded(body, UINT32_MAX);
		event->stack = take_bounded(body, UINT32_MAX);
		if (event->kind == EVENT_WAIT_PART) {
			event->weight = take_varint(body);
			event->state = take_choice(body, WAIT_UNKNOWN);
		}
		return true;
	default:
		return true;
	}
}

static NOINLINE bool take_other(struct cursor *rest, struct event *event)
{
	static const uint8_t kinds[] = {
		[OTHER_GAP] = EVENT_GAP,	 [OTHER_EXIT] = EVENT_EXIT,
		[OTHER_BREAK] = EVENT_BREAK,	 [OTHER_PREEMPTED] = EVENT_PREEMPTED,
		[OTHER_BLOCKED] = EVENT_BLOCKED, [OTHER_RESUMED] = EVENT_RESUMED,
		[OTHER_SAMPLE] = EVENT_SAMPLE,	 [OTHER_HANDOFF] = EVENT_HANDOFF,
		[OTHER_WORK] = EVENT_WORK,	 [OTHER_FATE] = EVENT_FATE,
		[OTHER_WOKEN] = EVENT_WOKEN,	 [OTHER_WAIT_PART] = EVENT_WAIT_PART,
		[OTHER_BEHIND] = EVENT_BEHIND,
	};
	struct cursor body;
	uint64_t tag;
	bool known;

	if (!take_field(rest, &tag, &body)) {
		rest->bad = true;
		return false;
	}
	if (!tag || tag >= ARRAY_SIZE(kinds))
		return false;
	event->kind = kinds[tag];
	known = take_body(&body, event);
	rest->bad |= body.bad;
	return known;
}

static bool take_event(struct decoder *decoder, struct event *event, struct values *values)
{
	struct cursor *columns = decoder->columns, *rest = &columns[COLUMN_REST];
	uint8_t op = take_byte(&columns[COLUMN_OPS]);
	struct cpu_slot *slot;

	decoder->time += (uint64_t)unzigzag(take_varint(&columns[COLUMN_TIME_HIGH])) << 8 |
			 take_byte(&columns[COLUMN_TIME_LOW]);
	if (op & OP_NEW_CPU)
		decoder->cpu = take_bounded(&columns[COLUMN_CPUS], UINT32_MAX);
	slot = &decoder->slots[decoder->cpu % CPU_SLOTS];
	if (op & OP_NEW_TASK) {
		slot->task = take_bounded(rest, UINT32_MAX);
		slot->context = take_bounded(rest, CONTEXTS - 1);
	}
	*event = (struct event){
		.time = decoder->time,
		.task = slot->task,
		.cpu = decoder->cpu,
		.context = slot->context,
	};
	if (op & OP_HAS_VALUES) {
		struct cursor bytes = take_sized(&columns[COLUMN_VALUES]);

		*values = (struct values){ bytes.next, cursor_left(&bytes) };
		event->values = values;
	}
	switch (op & OP_KIND_MASK) {
	case OP_ENTRY:
		event->kind = EVENT_ENTRY;
		event->depth = op & OP_NEW_DEPTH ? take_bounded(rest, UINT16_MAX) : slot->level;
		event->func = take_bounded(&columns[COLUMN_FUNCS], UINT32_MAX);
		if (op & OP_HAS_STACK)
			event->stack = take_bounded(&columns[COLUMN_STACKS], UINT32_MAX);
		slot->level = event->depth + 1;
		return true;
	case OP_UNTIMED:
		event->untimed = take_bounded(&columns[COLUMN_FUNCS], UNTIMED_LIMIT - 1);
		__attribute__((fallthrough));
	case OP_RETURN:
		event->kind = EVENT_RETURN;
		event->depth = op & OP_NEW_DEPTH ? take_bounded(rest, UINT16_MAX) :
						   slot->level - 1U;
		slot->level = event->depth;
		return true;
	default:
		return take_other(rest, event);
	}
}

size_t decoder_read(struct decoder *decoder, struct event *events, struct values *values,
		    size_t room)
{
	size_t count = 0;

	while (count < room && !decoder->bad && cursor_left(&decoder->columns[COLUMN_OPS])) {
		bool known = take_event(decoder, &events[count], &values[count]);

		for (int column = COLUMN_OPS; column < COLUMN_LIMIT; column++)
			decoder->bad |= decoder->columns[column].bad;
		count += known && !decoder->bad;
	}
	return count;
}
