// SPDX-License-Identifier: GPL-2.0
/* Decodes one CPU's ring into events. */
#include "decode/ring.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/message.h"
#include "decode/direct.h"
#include "decode/raw_sample.h"
#include "decode/sched_history.h"

#define BLOCK ((uint64_t)KTRAIL_BLOCK_SIZE)
/* How much of a session's own ring is copied at a time. */
#define COPY_SIZE (8 * BLOCK)

_Static_assert((int)CONTEXT_SOFTIRQ == KTRAIL_CONTEXT_SOFTIRQ &&
		       (int)CONTEXT_HARDIRQ == KTRAIL_CONTEXT_HARDIRQ &&
		       (int)CONTEXT_NMI == KTRAIL_CONTEXT_NMI,
	       "contexts pass from records to events as they are");
_Static_assert(UNTIMED_ENTRY_ONLY == KTRAIL_UNTIMED_ENTRY_ONLY + 1 &&
		       UNTIMED_JUMP == KTRAIL_UNTIMED_JUMP + 1 &&
		       UNTIMED_EXEC == KTRAIL_UNTIMED_EXEC + 1 &&
		       UNTIMED_UNHOOKED == KTRAIL_UNTIMED_UNHOOKED + 1 &&
		       UNTIMED_INSTANT == KTRAIL_UNTIMED_INSTANT + 1 &&
		       UNTIMED_LIMIT == KTRAIL_UNTIMED_REASONS + 1,
	       "reasons pass from records to events in their order");

_Static_assert((int)VIAS == KTRAIL_VIAS && (int)VIA_BLOCK == KTRAIL_VIA_BLOCK &&
		       (int)FATES == KTRAIL_LINK_HANDED_OFF &&
		       (int)FATE_PENDING == KTRAIL_LINK_PENDING,
	       "so do the ways and the fates of links");

_Static_assert((int)DEATHS == KTRAIL_DEATHS && (int)DEATH_OOPS == KTRAIL_DEATH_OOPS,
	       "and the ways to die");

enum step {
	STEP_FAILED = -1,
	STEP_ON,
	STEP_WAIT
};

struct stack_record {
	struct ktrail_record record;
	uint32_t stack;
};

/* The shapes of events, by the bits of a call's head below its label. */
static uint64_t shapes[KTRAIL_HEAD(0, 0, 0, 1)];

static void make_shapes(void)
{
	for (uint32_t head = 0; head < ARRAY_SIZE(shapes); head++) {
		const uint32_t type = KTRAIL_HEAD_TYPE(head);
		const struct event event = {
			.depth = KTRAIL_HEAD_DEPTH(head),
			.kind = type == KTRAIL_TYPE_ENTRY || type == KTRAIL_TYPE_ENTRY_STACK ?
					EVENT_ENTRY :
					EVENT_RETURN,
			.context = KTRAIL_HEAD_CONTEXT(head),
		};

		shapes[head] = EVENT_WORD(&event, depth);
	}
}

void ring_init(struct ring *ring, struct ktrail_ring_page *page, const void *data, uint64_t size,
	       bool standing)
{
	*ring = (struct ring){
		.next = RING_EMPTY,
		.copy_size = standing ? size : MIN(size, COPY_SIZE),
		.source = { page, data, size },
		.standing = standing,
	};
	ring->copy = xmalloc(ring->copy_size);
	if (!shapes[ARRAY_SIZE(shapes) - 1])
		make_shapes();
}

void ring_release(struct ring *ring)
{
	spooled_ring_release(&ring->source);
	free(ring->copy);
	free(ring->user_copy.memory);
}

static enum step damaged(const struct ring *ring, const char *what)
{
	msg_error("the ring of CPU %u is damaged at byte %" PRIu64 ": %s", ring->cpu,
		  ring->position, what);
	msg_hint("%s", ring->remedy ?: "this is a fault in ktrail; please report it");
	return STEP_FAILED;
}

static const void *record_at(const struct ring *ring, uint64_t position)
{
	return ring->copy + (position & (ring->copy_size - 1));
}

/* Returns the record's size. */
static ALWAYS_INLINE size_t put_call(struct event *out, const struct ktrail_record *record,
				     uint64_t *time, uint64_t where, uint32_t func, uint32_t stack)
{
	const uint64_t shape = shapes[record->head % ARRAY_SIZE(shapes)];

	out->time = *time += record->delta;
	EVENT_SET_WORD(out, task, where);
	out->func = func;
	out->stack = stack;
	EVENT_SET_WORD(out, depth, shape);
	out->values = NULL;
	return sizeof(*record);
}

/*
 * The fast path: calls with known ids, up to the first record that is anything else. It sets `next`
 * if it stops for the time.
 */
static ALWAYS_INLINE struct event *decode_calls(struct ring *ring, struct event *restrict out,
						uint64_t length, uint64_t until)
{
	const struct id_resolver *ids = ring->ids;
	const uint8_t *start = record_at(ring, ring->position), *at = start;
	const uint8_t *last = start + length - sizeof(struct ktrail_record);
	const uint64_t where =
		EVENT_WORD((&(struct event){ .task = ring->task, .cpu = ring->made_on }), task);
	uint64_t time = ring->time, calls = ring->calls;

	for (; at <= last; out++) {
		const struct stack_record *call = (const void *)at;
		const uint32_t head = call->record.head, label = KTRAIL_HEAD_LABEL(head);
		uint32_t func, stack;

		if (until != RING_EMPTY && unlikely(time + call->record.delta >= until)) {
			if (KTRAIL_HEAD_TYPE(head) != KTRAIL_TYPE_OTHER)
				ring->next = time + call->record.delta;
			break;
		}
		if (KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_RETURN) {
			at += put_call(out, &call->record, &time, where, 0, 0);
		} else if (KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_ENTRY_STACK) {
			if (unlikely(at == last || !(func = id_resolver_known_func(ids, label)) ||
				     !(stack = id_resolver_known_stack(ids, call->stack))))
				break;
			at += put_call(out, &call->record, &time, where, func, stack) +
			      sizeof(call->stack);
			calls++;
		} else if (likely(KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_ENTRY)) {
			if (unlikely(!(func = id_resolver_known_func(ids, label))))
				break;
			at += put_call(out, &call->record, &time, where, func, 0);
			calls++;
		} else if (KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_UNTIMED &&
			   label < KTRAIL_UNTIMED_REASONS) {
			at += put_call(out, &call->record, &time, where, 0, 0);
			out->untimed = UNTIMED_ENTRY_ONLY + label;
		} else {
			break;
		}
	}
	ring->position += at - start;
	ring->time = time;
	ring->calls = calls;
	return out;
}

/* A ring that has no other to wait for needs no look at the times. */
static NOINLINE struct event *decode_all_calls(struct ring *ring, struct event *out,
					       uint64_t length)
{
	return decode_calls(ring, out, length, RING_EMPTY);
}

/* Learns the ids that kept the fast path from taking a call. */
static enum step learn_call(struct ring *ring, const struct stack_record *call, uint64_t length)
{
	uint32_t head = call->record.head;

	if (!ring->task)
		return damaged(ring, "a call has no task");
	if (KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_RETURN)
		return STEP_ON;
	if (KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_UNTIMED)
		return KTRAIL_HEAD_LABEL(head) < KTRAIL_UNTIMED_REASONS ?
			       STEP_ON :
			       damaged(ring, "a call ends for an unknown reason");
	if (KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_ENTRY_STACK) {
		if (length < sizeof(*call))
			return damaged(ring, "a record is cut short");
		if (!id_resolver_stack(ring->ids, call->stack))
			return STEP_FAILED;
	} else if (KTRAIL_HEAD_TYPE(head) != KTRAIL_TYPE_ENTRY) {
		return damaged(ring, "a record has an unknown type");
	}
	return id_resolver_func(ring->ids, KTRAIL_HEAD_LABEL(head)) ? STEP_ON : STEP_FAILED;
}

static void set_time(struct ring *ring, const struct ktrail_time_record *record)
{
	ring->time = record->time;
	if (ring->standing && record->calls > ring->calls) {
		ring->overwritten += record->calls - ring->calls;
		ring->calls = record->calls;
	}
}

static void add_mark(const struct ring *ring, struct event **out, enum event_kind kind,
		     uint32_t task, uint32_t count)
{
	*(*out)++ = (struct event){
		.time = ring->time,
		.task = task,
		.cpu = ring->made_on,
		.count = count,
		.kind = kind,
	};
}

static void add_gaps(const struct ring *ring, struct event **out,
		     const struct ktrail_gap_record *gap)
{
	if (gap->others)
		add_mark(ring, out, EVENT_GAP, 0, gap->others);
	if (gap->own || !gap->others)
		add_mark(ring, out, EVENT_GAP, ring->task, gap->own);
}

static void add_time_off(const struct ring *ring, struct event **out,
			 const struct ktrail_off_cpu_record *record)
{
	add_mark(ring, out,
		 record->flags & KTRAIL_OFF_CPU_BLOCKED ? EVENT_BLOCKED : EVENT_PREEMPTED,
		 ring->task, 0);
	(*out)[-1].time = MIN(record->since, ring->time);
	if (!(record->flags & KTRAIL_OFF_CPU_STILL))
		add_mark(ring, out, EVENT_RESUMED, ring->task, 0);
}

static void add_exit(const struct ring *ring, struct event **out,
		     const struct ktrail_exit_record *record)
{
	add_mark(ring, out, EVENT_EXIT, ring->task, 0);
	if (KTRAIL_HEAD_SIZE(record->record.head) >= sizeof(*record) && record->death < DEATHS)
		(*out)[-1].death = record->death;
}

static bool is_kind(const struct ktrail_record *record, enum ktrail_kind kind)
{
	return KTRAIL_HEAD_TYPE(record->head) == KTRAIL_TYPE_OTHER &&
	       KTRAIL_HEAD_KIND(record->head) == kind;
}

static size_t body_size(const struct ktrail_record *record)
{
	return KTRAIL_HEAD_SIZE(record->head) - sizeof(*record);
}

static enum step decode_other(struct ring *ring, const struct ktrail_record *record,
			      uint64_t length, struct event **out);

/* Decodes the call that a user stack or values belong to, and so precede. */
static enum step decode_prefixed(struct ring *ring, const struct ktrail_record *prefix,
				 uint64_t length, struct event **out)
{
	const struct stack_record *call = record_at(ring, ring->position);
	uint32_t head = length < sizeof(call->record) ? 0 : call->record.head;
	struct event *event = *out;

	if (head && is_kind(prefix, KTRAIL_KIND_USER_STACK) &&
	    is_kind(&call->record, KTRAIL_KIND_VALUES))
		return decode_other(ring, &call->record, length, out);
	if (KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_OTHER)
		return damaged(ring, "values or a user stack have no call");
	if (learn_call(ring, call, length) != STEP_ON)
		return STEP_FAILED;
	*out = decode_all_calls(ring, event,
				KTRAIL_HEAD_TYPE(head) == KTRAIL_TYPE_ENTRY_STACK ?
					sizeof(*call) :
					sizeof(call->record));
	if (is_kind(prefix, KTRAIL_KIND_VALUES))
		id_resolver_interpret(ring->ids,
				      id_resolver_func(ring->ids, KTRAIL_HEAD_LABEL(head)),
				      event->kind == EVENT_RETURN, prefix + 1, body_size(prefix));
	if (ring->ids->values.length)
		event->values = id_resolver_take_values(ring->ids);
	return STEP_ON;
}

static enum step decode_with_user_stack(struct ring *ring, const struct ktrail_record *record,
					uint64_t length, struct event **out)
{
	struct user_stacks *stacks = &ring->ids->user;
	struct event *event = *out;
	uint32_t user;

	if (decode_prefixed(ring, record, length, out) != STEP_ON)
		return STEP_FAILED;
	user = user_stacks_name(stacks, record + 1, body_size(record),
				catalog_task(ring->ids->catalog, event->task)->pid, event->time, 1);
	event->stack = user_stacks_join(stacks, event->stack, user);
	return STEP_ON;
}

static enum step decode_sample(struct ring *ring, const struct ktrail_sample_record *record,
			       struct event **out)
{
	const struct raw_sample figures = { 1, record->weight, { record->address } };
	const struct ktrail_key *key = (const void *)(record + 1);

	**out = (struct event){ .time = ring->time, .cpu = ring->cpu };
	ring->samples += !(key->flags & KTRAIL_KEY_FREE);
	if (raw_sample_event(ring->ids, key,
			     KTRAIL_HEAD_SIZE(record->record.head) - sizeof(*record), &figures,
			     (*out)++))
		return STEP_FAILED;
	return STEP_ON;
}

static enum step decode_link(struct ring *ring, const struct ktrail_link_record *record,
			     struct event **out)
{
	const bool has_task = record->step >= KTRAIL_LINK_HANDED_OFF;
	struct event *event = *out;

	if (record->step >= KTRAIL_LINK_STEPS || record->via >= KTRAIL_VIAS ||
	    record->context >= KTRAIL_CONTEXTS || (has_task && !ring->task))
		return damaged(ring, "a link is impossible");
	add_mark(ring, out, EVENT_FATE, has_task ? ring->task : 0, 0);
	event->context = record->context;
	event->link = record->link;
	if (record->step == KTRAIL_LINK_HANDED_OFF) {
		event->kind = EVENT_HANDOFF;
		event->via = record->via;
		event->func = id_resolver_func(ring->ids, record->other);
		return event->func ? STEP_ON : STEP_FAILED;
	}
	if (record->step == KTRAIL_LINK_STARTS) {
		event->kind = EVENT_WORK;
	} else {
		event->fate = record->step;
		event->other = record->other;
	}
	return STEP_ON;
}

/* Records that can fail to decode. The position is past the record, and @length bytes follow. */
static enum step decode_content(struct ring *ring, const struct ktrail_record *record,
				uint64_t length, struct event **out)
{
	struct user_stacks *stacks = &ring->ids->user;

	switch (KTRAIL_HEAD_KIND(record->head)) {
	case KTRAIL_KIND_VALUES:
		return decode_prefixed(ring, record, length, out);
	case KTRAIL_KIND_USER_STACK:
		return decode_with_user_stack(ring, record, length, out);
	case KTRAIL_KIND_SAMPLE:
		return decode_sample(ring, (const void *)record, out);
	case KTRAIL_KIND_LINK:
		return decode_link(ring, (const void *)record, out);
	case KTRAIL_KIND_CALLEE:
		ring->ids->has_error_paths = true;
		add_mark(ring, out, EVENT_CALLEE, ring->task, 0);
		return ring->task ? STEP_ON : damaged(ring, "a call has no task");
	case KTRAIL_KIND_SCHED:
		if (ring->ids->history)
			sched_history_add(ring->ids->history, (const void *)record, ring->time);
		return STEP_ON;
	case KTRAIL_KIND_COPY:
		return user_stacks_begin_copy(stacks, &ring->user_copy, (const void *)record,
					      ring->time) ?
			       STEP_ON :
			       damaged(ring, "a user stack has an impossible size");
	case KTRAIL_KIND_BYTES:
		return user_stacks_add_bytes(stacks, &ring->user_copy, record) ?
			       STEP_ON :
			       damaged(ring, "a user stack has too many bytes");
	default:
		return STEP_ON;
	}
}

static size_t least_size(enum ktrail_kind kind)
{
	switch (kind) {
	case KTRAIL_KIND_BLOCK:
	case KTRAIL_KIND_TIME:
		return sizeof(struct ktrail_time_record);
	case KTRAIL_KIND_TASK:
		return sizeof(struct ktrail_task_record);
	case KTRAIL_KIND_GAP:
		return sizeof(struct ktrail_gap_record);
	case KTRAIL_KIND_OFF_CPU:
		return sizeof(struct ktrail_off_cpu_record);
	case KTRAIL_KIND_COPY:
		return sizeof(struct ktrail_copy_record);
	case KTRAIL_KIND_SAMPLE:
		return sizeof(struct ktrail_sample_record) + sizeof(struct ktrail_key);
	case KTRAIL_KIND_LINK:
		return sizeof(struct ktrail_link_record);
	case KTRAIL_KIND_SCHED:
		return sizeof(struct ktrail_sched_record);
	case KTRAIL_KIND_CPU:
		return sizeof(struct ktrail_cpu_record);
	default:
		return sizeof(struct ktrail_record);
	}
}

static void set_task(struct ring *ring, const struct ktrail_task_record *record)
{
	ring->task = id_resolver_task(ring->ids, &record->task);
	ring->made_on = ring->cpu;
}

static enum step decode_other(struct ring *ring, const struct ktrail_record *record,
			      uint64_t length, struct event **out)
{
	enum ktrail_kind kind = KTRAIL_HEAD_KIND(record->head);
	uint32_t size = KTRAIL_HEAD_SIZE(record->head);

	if (size < least_size(kind) || size > length || size % 4)
		return damaged(ring, "a record has an impossible size");
	ring->time += record->delta;
	if (kind == KTRAIL_KIND_BLOCK || kind == KTRAIL_KIND_TIME)
		set_time(ring, (const void *)record);
	else if (kind == KTRAIL_KIND_TASK)
		set_task(ring, (const void *)record);
	else if (kind == KTRAIL_KIND_CPU)
		ring->made_on = ((const struct ktrail_cpu_record *)record)->cpu;
	else if (kind == KTRAIL_KIND_OFF_CPU && ring->task)
		add_time_off(ring, out, (const void *)record);
	else if (kind == KTRAIL_KIND_GAP)
		add_gaps(ring, out, (const void *)record);
	else if (kind == KTRAIL_KIND_EXIT && ring->task)
		add_exit(ring, out, (const void *)record);
	ring->position += size;
	return decode_content(ring, record, length - size, out);
}

/* Records that make no event, and only set the task or the like, can be read ahead of their turn. */
static bool waits_its_turn(const struct ktrail_record *record)
{
	return !is_kind(record, KTRAIL_KIND_BLOCK) && !is_kind(record, KTRAIL_KIND_TIME) &&
	       !is_kind(record, KTRAIL_KIND_TASK);
}

/* The slow path: one record, of which at most @length bytes may be read. */
static enum step decode_one(struct ring *ring, uint64_t length, uint64_t until, struct event **out)
{
	const struct ktrail_record *record = record_at(ring, ring->position);
	bool call = KTRAIL_HEAD_TYPE(record->head) != KTRAIL_TYPE_OTHER;

	if (ring->position % BLOCK == 0 && !is_kind(record, KTRAIL_KIND_BLOCK))
		return damaged(ring, "a block has no header");
	if (is_kind(record, KTRAIL_KIND_END)) {
		ring->position += BLOCK - ring->position % BLOCK;
		return STEP_ON;
	}
	if (length < sizeof(*record))
		return damaged(ring, "a record is cut short");
	if (waits_its_turn(record) && ring->time + record->delta >= until) {
		ring->next = ring->time + record->delta;
		return ring->next == RING_EMPTY ? damaged(ring, "a time is impossible") : STEP_WAIT;
	}
	if (call)
		return learn_call(ring, (const void *)record, length);
	return decode_other(ring, record, length, out);
}

/* How much of the current block lies before @stop. */
static uint64_t readable(const struct ring *ring, uint64_t stop)
{
	return MIN(stop - ring->position, BLOCK - ring->position % BLOCK);
}

/* The copy then ends at the head or with a block. */
static bool copy_more(struct ring *ring)
{
	const uint64_t offset = ring->position & (ring->copy_size - 1);
	ssize_t length = spool_read(&ring->source, ring->position, ring->copy + offset,
				    MIN(ring->head - ring->position, ring->copy_size - offset));

	ring->copied = ring->position + length;
	return length >= 0;
}

struct event *ring_decode(struct ring *ring, struct event *out, const struct event *full,
			  uint64_t stop, uint64_t until)
{
	enum step step = STEP_ON;

	ring->next = RING_EMPTY;
	while (step == STEP_ON && ring->position < stop) {
		if ((size_t)(full - out) < RING_BLOCK_EVENTS)
			until = 0;
		if (ring->position >= ring->copied && !copy_more(ring))
			return NULL;
		if (ring->position % BLOCK && ring->task) {
			if (until == RING_EMPTY)
				out = decode_all_calls(ring, out, readable(ring, stop));
			else
				out = decode_calls(ring, out, readable(ring, stop), until);
			if (ring->next != RING_EMPTY || ring->position == stop)
				break;
			if (ring->position == ring->copied)
				continue;
		}
		step = decode_one(ring, readable(ring, stop), until, &out);
	}
	return step == STEP_FAILED ? NULL : out;
}

bool ring_encode(struct ring *ring, struct encoder *encoder, uint64_t stop, uint64_t until)
{
	struct event none;

	while (ring->position < stop && ring->next < until) {
		const uint64_t before = ring->position;

		direct_encode(ring, encoder, record_at(ring, before), readable(ring, stop), until);
		if (ring->position == before)
			break;
		if (!ring_decode(ring, &none, &none, stop, 0))
			return false;
	}
	return true;
}

/* The first block of a standing ring that is whole while the module is at @head. */
static uint64_t oldest_block(const struct ring *ring, uint64_t head)
{
	uint64_t reach = head - head % BLOCK + 2 * BLOCK;

	return reach > ring->source.size ? reach - ring->source.size : 0;
}

static void copy_range(struct ring *ring, uint64_t from, uint64_t to)
{
	while (from < to) {
		uint64_t offset = from & (ring->copy_size - 1);
		uint64_t length = MIN(to - from, ring->copy_size - offset);

		memcpy(ring->copy + offset, ring->source.data + offset, length);
		from += length;
	}
}

/* Copies what is unread, and skips whatever the module overwrote before or during that. */
static void copy_standing(struct ring *ring)
{
	const struct ktrail_time_record *first;
	uint64_t oldest;

	do {
		ring->head = ring_head(ring);
		copy_range(ring, MAX(ring->position, oldest_block(ring, ring->head)), ring->head);
		/* The copy must be complete before the head that vouches for it is loaded. */
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		oldest = oldest_block(ring, ring_head(ring));
		if (oldest <= ring->position)
			return;
	} while (oldest >= ring->head);

	first = record_at(ring, oldest);
	ring->position = oldest;
	ring->horizon = first->time;
}

int ring_load(struct ring *ring)
{
	struct event none;

	if (ring->standing)
		copy_standing(ring);
	else
		ring->head = ring_head(ring);
	ring->copied = ring->standing ? ring->head : ring->position;
	if (ring->head % 4 ||
	    ring->head > MAX(ring->position, spool_saved(&ring->source)) + ring->source.size)
		return damaged(ring, "the head is out of range");
	return ring_decode(ring, &none, &none, ring->head, 0) ? 0 : -1;
}

void ring_give_back(struct ring *ring)
{
	if (!ring->standing)
		spool_give_back(&ring->source, MIN(ring->position, ring->head));
}
