// SPDX-License-Identifier: GPL-2.0
/* Adds events to pending trees, and keeps the trees or discards them. */
#include "core/chain.h"
#include "core/clock.h"
#include "core/event.h"
#include "core/ring.h"
#include "core/session.h"
#include "core/shadow.h"
#include "core/unwritten.h"
#include "trace/backlog.h"
#include "trace/pending.h"

/* A wanted call waits no longer than this for the calls around it to return. */
#define MAX_DELAY NSEC_PER_SEC

static struct kt_pending *pending_of(const struct kt_ring *ring, struct kt_shadow *shadow)
{
	return &shadow->pending[ring->session->id];
}

static u32 append(struct kt_ring *ring, struct kt_pending *pending, const struct kt_event *event,
		  u32 most_pages)
{
	const u32 offset =
		kt_chain_append(ring->session->chain_pool, &pending->chain, event, most_pages);

	if (offset)
		pending->gap = false;
	return offset;
}

void kt_pending_write_decided(struct kt_ring *ring, struct kt_shadow *shadow,
			      enum ktrail_context context)
{
	KT_MARKER(marker, KTRAIL_KIND_LINK, struct ktrail_link_record, kt_clock());
	struct ktrail_link_record *record =
		kt_marker_record(struct ktrail_link_record, &marker.event);

	record->step = KTRAIL_LINK_DECIDED;
	record->context = context;
	if (!kt_backlog_write(ring, shadow, &marker.event))
		kt_ring_drop(ring, shadow, KTRAIL_LOSS_RING);
}

static void decide_links(struct kt_ring *ring, struct kt_shadow *shadow, struct kt_pending *pending)
{
	if (pending->linked)
		kt_pending_write_decided(ring, shadow, pending->linked - 1);
	pending->linked = 0;
}

static void clear(struct kt_ring *ring, struct kt_shadow *shadow, struct kt_pending *pending)
{
	decide_links(ring, shadow, pending);
	kt_chain_clear(ring->session->chain_pool, &pending->chain);
	pending->wanted = pending->open = pending->gap = 0;
}

static void keep(struct kt_ring *ring, struct kt_shadow *shadow, struct kt_pending *pending)
{
	kt_backlog_add(ring, shadow, &pending->chain);
	clear(ring, shadow, pending);
}

/* A tree goes on waiting unless it seems to fit. A plain record is a third of its event. */
static bool keep_if_room(struct kt_ring *ring, struct kt_shadow *shadow, struct kt_pending *pending)
{
	const u64 pages = kt_chain_pages(ring->session->chain_pool, &pending->chain);

	if (!kt_ring_has_room(ring, pages * KT_CHAIN_PAGE / 2))
		return false;
	keep(ring, shadow, pending);
	return true;
}

/* A dropped call is a loss only if the call around it is kept, so the count waits too. */
static void count_gap(struct kt_ring *ring, struct kt_shadow *shadow, u64 time)
{
	struct kt_pending *pending = pending_of(ring, shadow);
	KT_MARKER(gap, KTRAIL_KIND_GAP, struct ktrail_gap_record, time);

	if (!pending->gap && (!pending->open || !append(ring, pending, &gap.event, U32_MAX))) {
		kt_ring_drop(ring, shadow, KTRAIL_LOSS_PENDING);
		return;
	}
	pending->gap = true;
	kt_chain_event(ring->session->chain_pool, pending->chain.last)->body[0]++;
}

u32 kt_pending_enter(struct kt_ring *ring, struct kt_shadow *shadow, const struct kt_event *entry,
		     u64 due)
{
	const u32 most_pages = ring->session->chain_pool->task_pages;
	struct kt_pending *pending = pending_of(ring, shadow);
	u32 offset;

	if (unlikely(pending->backlog.chain.first))
		kt_backlog_drain(ring, shadow);
	offset = pending->gap ? 0 : append(ring, pending, entry, most_pages);
	if (!offset && pending->open && (pending->wanted || entry->time >= pending->due) &&
	    keep_if_room(ring, shadow, pending))
		offset = append(ring, pending, entry, most_pages);
	if (!offset) {
		count_gap(ring, shadow, entry->time);
		return 0;
	}
	if (!pending->open++)
		pending->due = due;
	return offset;
}

void kt_pending_leave(struct kt_ring *ring, struct kt_shadow *shadow, u32 offset,
		      const struct kt_event *event, bool wanted)
{
	struct kt_chain_pool *pool = ring->session->chain_pool;
	struct kt_event *entry = kt_chain_event(pool, offset);
	struct kt_pending *pending = pending_of(ring, shadow);

	if (event && append(ring, pending, event, U32_MAX)) {
		entry->flags |= event->flags;
		if (wanted) {
			pending->wanted = event->time;
			pending->due = min(pending->due, event->time + MAX_DELAY);
		}
		if (!--pending->open)
			keep(ring, shadow, pending);
		return;
	}
	kt_pending_discard(pool, pending, offset);
	if (event)
		count_gap(ring, shadow, event->time);
	if (!pending->open)
		decide_links(ring, shadow, pending);
}

bool kt_pending_write(struct kt_ring *ring, struct kt_shadow *shadow, const struct kt_event *event)
{
	struct kt_pending *pending = pending_of(ring, shadow);
	u32 most_pages;

	if (!pending->open)
		return kt_backlog_write(ring, shadow, event);
	/* Where the time went matters most in a tree that is too large, so markers may go further. */
	most_pages = ring->session->chain_pool->task_pages;
	return append(ring, pending, event, most_pages + most_pages / 8);
}

void kt_pending_keep_path(struct kt_shadow *shadow, const struct kt_rule *rule)
{
	struct kt_data_stack *stack = &shadow->data_stack;
	struct kt_call_data *data;

	if (!shadow->pending[rule->session].open || !stack->end)
		return;
	for (data = kt_call_data_top(stack); data; data = kt_call_data_below(stack, data)) {
		if (data->serial == rule->serial && !(data->flags & KT_CALL_FOLLOWED))
			data->flags |= KT_CALL_LINKED;
	}
}

void kt_pending_keep_if_due(struct kt_ring *ring, struct kt_shadow *shadow)
{
	struct kt_pending *pending = pending_of(ring, shadow);

	if (pending->open && kt_clock() >= pending->due)
		keep_if_room(ring, shadow, pending);
}

void kt_pending_abandon(struct kt_ring *ring, struct kt_shadow *shadow)
{
	struct kt_pending *pending = pending_of(ring, shadow);

	if (!pending->open)
		return;
	if (pending->wanted || kt_clock() >= pending->due) {
		keep(ring, shadow, pending);
		return;
	}
	clear(ring, shadow, pending);
	kt_shadow_forget_calls(shadow, ring->session->id);
}
