// SPDX-License-Identifier: GPL-2.0
/* Writes events to a ring: starts its blocks, names the task and the time, and counts losses. */
#include <linux/vmalloc.h>

#include "core/clock.h"
#include "core/event.h"
#include "core/ring.h"
#include "core/session.h"
#include "core/shadow.h"
#include "core/table.h"
#include "core/worker.h"

/* The most that prepare() puts before a record, within a block. */
#define PREAMBLE_SIZE                                                            \
	(sizeof(struct ktrail_time_record) + sizeof(struct ktrail_task_record) + \
	 sizeof(struct ktrail_gap_record))

#define LATE_PREAMBLE_SIZE (sizeof(struct ktrail_time_record) + sizeof(struct ktrail_cpu_record))

/* Appends a record that takes no time. The next commit publishes it. */
static void *append(struct kt_ring *ring, enum ktrail_kind kind, u32 size)
{
	struct ktrail_record *record = (struct ktrail_record *)(ring->base + ring->head);

	*record = (struct ktrail_record){ .head = KTRAIL_HEAD(KTRAIL_TYPE_OTHER, 0, kind, size) };
	ring->head += size;
	return record;
}

static void append_time(struct kt_ring *ring, enum ktrail_kind kind, u64 now)
{
	struct ktrail_time_record *record = append(ring, kind, sizeof(*record));

	record->time = now;
	record->calls = ring->calls;
	ring->time = now;
}

static void append_task(struct kt_ring *ring, const struct kt_shadow *shadow)
{
	struct ktrail_task_record *record = append(ring, KTRAIL_KIND_TASK, sizeof(*record));

	kt_session_name_task(ring->session, &record->task, shadow->task, shadow->key);
	ring->knows_task = true;
	ring->cpu = raw_smp_processor_id();
}

/* The reader takes it at the time of writing, which keeps a task's pieces in order across rings. */
static void append_cpu(struct kt_ring *ring, u32 cpu, u64 now)
{
	struct ktrail_cpu_record *record = append(ring, KTRAIL_KIND_CPU, sizeof(*record));

	record->record.delta = now - ring->time;
	record->cpu = ring->cpu = cpu;
}

static void append_gap(struct kt_ring *ring, u32 *own)
{
	struct ktrail_gap_record *record = append(ring, KTRAIL_KIND_GAP, sizeof(*record));

	record->own = *own;
	record->others = atomic_xchg(&ring->missed, 0);
	*own = 0;
}

static bool next_block(struct kt_ring *ring, u64 now)
{
	struct kt_session *session = ring->session;
	const u64 start = round_up(ring->head, KTRAIL_BLOCK_SIZE);
	const u32 size = session->ring_size;

	if (!ring->page)
		return false;
	if (session->standing) {
		/* Its readers must see head near a block before they see the block overwritten. */
		smp_wmb();
	} else {
		/* Pairs with the reader's release: it has finished with everything before tail. */
		if (start + KTRAIL_BLOCK_SIZE - smp_load_acquire(&ring->page->tail) > size)
			return false;
		/* Waking the reader from here could deadlock: we may be inside the scheduler. */
		if (start && IS_ALIGNED(start, size / 4))
			kt_irq_work_queue(&session->wake);
	}
	if (start != ring->head)
		append(ring, KTRAIL_KIND_END, sizeof(struct ktrail_record));
	ring->head = start;
	ring->end = start + KTRAIL_BLOCK_SIZE - sizeof(struct ktrail_record);
	ring->base = (unsigned long)ring->page + PAGE_SIZE + (start & (size - 1)) - start;
	kt_ring_change_task(ring);
	append_time(ring, KTRAIL_KIND_BLOCK, now);
	return true;
}

/* Makes room for @size bytes, after whatever must come first, and may move @now forwards. */
static bool prepare(struct kt_ring *ring, struct kt_shadow *shadow, u32 size, u64 *now)
{
	u32 *missed = &shadow->missed[ring->session->id];
	bool gap;

	/* Readers merge rings by time, so a task must not go back in it, even if CPUs disagree. */
	*now = max3(*now, ring->time, kt_shadow_time(shadow) + 1);
	if (ring->head + PREAMBLE_SIZE + size > ring->end && !next_block(ring, *now))
		return false;
	gap = *missed || atomic_read(&ring->missed);
	/* A gap is an event of its task, so it too must have a time that keeps the task's order. */
	if (gap || *now - ring->time > U32_MAX)
		append_time(ring, KTRAIL_KIND_TIME, *now);
	if (!ring->knows_task)
		append_task(ring, shadow);
	if (gap)
		append_gap(ring, missed);
	ring->limit = ring->end;
	return true;
}

/* Starts a record that is about no task, to be committed; NULL if the ring is full. */
void *kt_ring_begin(struct kt_ring *ring, enum ktrail_kind kind, u32 size)
{
	const u64 now = max(kt_clock(), ring->time);
	struct ktrail_record *record;

	if (ring->head + sizeof(struct ktrail_time_record) + size > ring->end &&
	    !next_block(ring, now))
		return NULL;
	if (now - ring->time > U32_MAX)
		append_time(ring, KTRAIL_KIND_TIME, now);
	record = (struct ktrail_record *)(ring->base + ring->head);
	*record = (struct ktrail_record){ KTRAIL_HEAD(KTRAIL_TYPE_OTHER, 0, kind, size),
					  now - ring->time };
	ring->time = now;
	return record;
}

/* There is room for the event's record, and any that go before it. */
static void fill(struct kt_ring *ring, const struct kt_event *event, u64 time)
{
	struct ktrail_record *record = (struct ktrail_record *)(ring->base + ring->head);
	const u32 user_size = kt_event_user_size(event), size = kt_event_record_size(event);

	record->delta = time - ring->time;
	ring->time = time;
	if (kt_event_is_call(event)) {
		record =
			kt_ring_fill_prefix(record, KTRAIL_KIND_USER_STACK, event->body, user_size);
		record = kt_ring_fill_prefix(record, KTRAIL_KIND_VALUES,
					     (void *)event->body + user_size,
					     event->size - user_size);
	} else {
		unsafe_memcpy(record + 1, event->body, event->size, "the body follows");
	}
	record->head = event->head;
	if (KTRAIL_HEAD_TYPE(event->head) == KTRAIL_TYPE_ENTRY_STACK) {
		*(u32 *)(record + 1) = event->stack;
		if (event->stack & KTRAIL_STACK_CUT)
			kt_ring_count(ring, KTRAIL_LOSS_STACK);
	}
	if (event->flags & KT_EVENT_INSTANT)
		kt_ring_fill_instant((struct ktrail_record *)(ring->base + ring->head + size) - 1,
				     event->head);
	ring->calls += kt_event_is_entry(event);
	kt_ring_commit(ring, size);
}

/* False if the ring is full. */
bool kt_ring_write(struct kt_ring *ring, struct kt_shadow *shadow, const struct kt_event *event)
{
	const u32 size = kt_event_record_size(event);
	u64 time = event->time;

	if (unlikely(ring->head + size > ring->limit || time - ring->time > U32_MAX) &&
	    !prepare(ring, shadow, size, &time))
		return false;
	fill(ring, event, time);
	return true;
}

/* Whether records of @size bytes, with what their blocks need besides, will surely fit. */
bool kt_ring_has_room(const struct kt_ring *ring, u64 size)
{
	const u32 ring_size = ring->session->ring_size;

	if (!ring->page)
		return false;
	size += KTRAIL_BLOCK_SIZE + PREAMBLE_SIZE + LATE_PREAMBLE_SIZE;
	if (ring->session->standing)
		return size <= ring_size;
	return ring->head + size - READ_ONCE(ring->page->tail) <= ring_size;
}

/* For an event that was pending: it keeps its time and CPU. End with kt_ring_change_task(). */
bool kt_ring_write_late(struct kt_ring *ring, struct kt_shadow *shadow,
			const struct kt_event *event)
{
	const u32 size = kt_event_record_size(event);

	if (ring->head + size > ring->limit || event->time - ring->time > U32_MAX ||
	    event->cpu != ring->cpu) {
		u64 now = kt_clock();

		if (!prepare(ring, shadow, LATE_PREAMBLE_SIZE + size, &now))
			return false;
		append_cpu(ring, event->cpu, now);
		append_time(ring, KTRAIL_KIND_TIME, event->time);
		kt_shadow_pass_time(shadow, now);
	}
	fill(ring, event, event->time);
	return true;
}

void kt_ring_count_many(struct kt_ring *ring, enum ktrail_loss cause, u64 count)
{
	u64 *lost = ring->page ? ring->page->lost : ring->session->page->lost;

	atomic64_add(count, (atomic64_t *)&lost[cause]);
}

/* Counts dropped events and has the gap marked. Without @shadow, this is safe in a nested NMI. */
void kt_ring_drop_many(struct kt_ring *ring, struct kt_shadow *shadow, enum ktrail_loss cause,
		       u64 count)
{
	kt_ring_count_many(ring, cause, count);
	if (shadow)
		shadow->missed[ring->session->id] += count;
	else
		atomic_add(count, &ring->missed);
	WRITE_ONCE(ring->limit, 0);
}

/* Before the CPU writes to it. */
int kt_ring_alloc(struct kt_ring *ring)
{
	const struct kt_session *session = ring->session;
	struct ktrail_ring_page *page;

	if (session->table_size && kt_table_alloc(&ring->table, session->table_size))
		return -ENOMEM;
	if (session->user_bytes && !ring->copies.memory)
		ring->copies.memory = vmalloc(2 * kt_copy_size(session->user_bytes));
	if (session->user_bytes && !ring->copies.memory)
		return -ENOMEM;
	page = vmalloc_user(PAGE_SIZE + session->ring_size);
	/* Pairs with the address dependencies of mmap() and poll(). */
	smp_store_release(&ring->page, page);
	return page ? 0 : -ENOMEM;
}

void kt_ring_free(struct kt_ring *ring)
{
	vfree(ring->page);
	vfree(ring->copies.memory);
	kt_table_free(&ring->table);
}

bool kt_ring_filling(const struct kt_ring *ring)
{
	const struct ktrail_ring_page *page = READ_ONCE(ring->page);

	return page &&
	       READ_ONCE(page->head) - READ_ONCE(page->tail) >= ring->session->ring_size / 8;
}
