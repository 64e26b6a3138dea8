// SPDX-License-Identifier: GPL-2.0
/* Moves a task's backlog to the ring, leaving out the calls that turned out unwanted. */
#include "core/chain.h"
#include "core/clock.h"
#include "core/cpu.h"
#include "core/event.h"
#include "core/ring.h"
#include "core/session.h"
#include "core/shadow.h"
#include "core/unwritten.h"
#include "core/worker.h"
#include "trace/backlog.h"

static struct kt_backlog *backlog_of(const struct kt_ring *ring, struct kt_shadow *shadow)
{
	return &shadow->pending[ring->session->id].backlog;
}

static void begin_skip(struct kt_backlog *backlog, const struct kt_event *entry)
{
	backlog->skipping = true;
	backlog->skip_context = KTRAIL_HEAD_CONTEXT(entry->head);
	backlog->skip_depth = KTRAIL_HEAD_DEPTH(entry->head);
}

/* Whether the event lies within a call whose entry found no room, or ends it. */
static bool skips(struct kt_backlog *backlog, const struct kt_event *event)
{
	if (!backlog->skipping || !kt_event_is_call(event) ||
	    KTRAIL_HEAD_CONTEXT(event->head) != backlog->skip_context ||
	    KTRAIL_HEAD_DEPTH(event->head) > backlog->skip_depth)
		return backlog->skipping;
	backlog->skipping = false;
	/* Any other event so far out means that the call's return was dropped. */
	return kt_event_is_return(event) && KTRAIL_HEAD_DEPTH(event->head) == backlog->skip_depth;
}

static bool is_marker(const struct kt_event *event, enum ktrail_kind kind)
{
	return !kt_event_is_call(event) && KTRAIL_HEAD_KIND(event->head) == kind;
}

/* Whether it matters though the call that it lies in is left out. */
static bool outlasts_calls(const struct kt_event *event)
{
	return is_marker(event, KTRAIL_KIND_EXIT) ||
	       (is_marker(event, KTRAIL_KIND_LINK) &&
		kt_marker_record(const struct ktrail_link_record, event)->step ==
			KTRAIL_LINK_DECIDED);
}

static bool announce_callee(struct kt_ring *ring, struct kt_shadow *shadow,
			    const struct kt_event *entry)
{
	KT_MARKER(marker, KTRAIL_KIND_CALLEE, struct ktrail_record, entry->time);

	marker.event.cpu = entry->cpu;
	return kt_ring_write_late(ring, shadow, &marker.event);
}

static bool write(struct kt_ring *ring, struct kt_shadow *shadow, const struct kt_backlog *backlog,
		  struct kt_event *event)
{
	const u32 head = event->head;
	bool written;

	if (event->flags & KT_EVENT_CALLEE && !announce_callee(ring, shadow, event))
		return false;
	if (kt_event_is_call(event))
		event->head -= KTRAIL_HEAD(0, 0, backlog->unwanted[KTRAIL_HEAD_CONTEXT(head)], 0);
	if (event->flags & KT_EVENT_SPARE_STACK && KTRAIL_HEAD_DEPTH(event->head))
		event->head -= KTRAIL_TYPE_ENTRY_STACK - KTRAIL_TYPE_ENTRY;
	written = kt_ring_write_late(ring, shadow, event);
	event->head = head;
	return written;
}

static void pass_on(struct kt_ring *ring, struct kt_shadow *shadow, struct kt_backlog *backlog,
		    struct kt_event *event)
{
	const bool instant = event->flags & KT_EVENT_INSTANT;
	const int step = kt_event_is_entry(event) - kt_event_is_return(event) - instant;
	const bool skipped = skips(backlog, event);

	if (is_marker(event, KTRAIL_KIND_GAP))
		kt_ring_count_many(ring, KTRAIL_LOSS_PENDING, event->body[0]);
	if (skipped && kt_event_is_entry(event) && !(event->flags & KT_EVENT_UNWANTED))
		kt_ring_drop(ring, shadow, KTRAIL_LOSS_RING);
	if (skipped && !outlasts_calls(event))
		return;
	if (event->flags & KT_EVENT_UNWANTED) {
		backlog->unwanted[KTRAIL_HEAD_CONTEXT(event->head)] += step;
		return;
	}
	if (!write(ring, shadow, backlog, event)) {
		if (kt_event_is_call(event) || is_marker(event, KTRAIL_KIND_LINK))
			kt_ring_drop(ring, shadow,
				     step < 0 ? KTRAIL_LOSS_RETURN : KTRAIL_LOSS_RING);
		else if (is_marker(event, KTRAIL_KIND_OFF_CPU))
			kt_ring_count(ring, KTRAIL_LOSS_SWITCH);
		if (step > 0)
			begin_skip(backlog, event);
	}
}

/* The return of a call whose entry was lost must not reach the ring either. */
static void end_if_done(struct kt_ring *ring, struct kt_shadow *shadow, struct kt_backlog *backlog)
{
	const unsigned int session = ring->session->id;

	kt_ring_change_task(ring);
	if (backlog->chain.first || (backlog->skipping && kt_shadow_has_calls(shadow, session)))
		return;
	*backlog = (struct kt_backlog){};
	atomic_andnot(BIT(session), &shadow->backlogs);
}

void kt_backlog_drain(struct kt_ring *ring, struct kt_shadow *shadow)
{
	struct kt_chain_pool *pool = ring->session->chain_pool;
	struct kt_backlog *backlog = backlog_of(ring, shadow);
	struct kt_event *event = NULL;

	if (backlog->chain.first) {
		kt_ring_change_task(ring);
		while ((event = kt_chain_next(pool, backlog->chain.first, event)))
			pass_on(ring, shadow, backlog, event);
		kt_chain_drop_first_page(pool, &backlog->chain);
	}
	end_if_done(ring, shadow, backlog);
}

void kt_backlog_add(struct kt_ring *ring, struct kt_shadow *shadow, struct kt_chain *events)
{
	struct kt_backlog *backlog = backlog_of(ring, shadow);

	kt_chain_join(ring->session->chain_pool, &backlog->chain, events);
	atomic_or(BIT(ring->session->id), &shadow->backlogs);
	kt_backlog_drain(ring, shadow);
	if (atomic_read(&shadow->backlogs))
		raw_cpu_write(kt_cpus.fast.task, NULL);
	if (backlog->chain.first)
		kt_worker_wake();
}

static noinline bool queue(struct kt_ring *ring, struct kt_shadow *shadow,
			   const struct kt_event *event)
{
	const bool queued = kt_chain_append(ring->session->chain_pool,
					    &backlog_of(ring, shadow)->chain, event, U32_MAX);

	kt_backlog_drain(ring, shadow);
	return queued;
}

bool kt_backlog_write(struct kt_ring *ring, struct kt_shadow *shadow, const struct kt_event *event)
{
	if (unlikely(atomic_read(&shadow->backlogs) & BIT(ring->session->id)))
		return queue(ring, shadow, event);
	return kt_ring_write(ring, shadow, event);
}

/* If this is dropped, the reader lists the same open calls, only later. */
void kt_backlog_write_exit(struct kt_ring *ring, struct kt_shadow *shadow)
{
	KT_MARKER(exit, KTRAIL_KIND_EXIT, struct ktrail_record, kt_clock());

	kt_backlog_write(ring, shadow, &exit.event);
}
