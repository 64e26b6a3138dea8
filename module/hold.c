// SPDX-License-Identifier: GPL-2.0
/* Holds: what is added to them, and when they are shown or thrown away. */
#include "clock.h"
#include "note.h"
#include "session.h"

/* A wanted call waits no longer than this for the calls around it to be settled. */
#define PATIENCE NSEC_PER_SEC

static struct kt_hold *hold_of(const struct kt_ring *ring, const struct kt_shadow *shadow)
{
	return &shadow->desk->holds[ring->session->id];
}

static u32 append(struct kt_ring *ring, struct kt_hold *hold, const struct kt_event *event,
		  u32 most_pages)
{
	const u32 place =
		kt_chain_append(ring->session->chain_pool, &hold->chain, event, most_pages);

	if (place)
		hold->gap = false;
	return place;
}

static void clear(struct kt_ring *ring, struct kt_hold *hold)
{
	kt_chain_clear(ring->session->chain_pool, &hold->chain);
	hold->wanted = hold->open = hold->gap = 0;
}

static void show(struct kt_ring *ring, struct kt_shadow *shadow, struct kt_hold *hold)
{
	kt_backlog_add(ring, shadow, &hold->chain);
	clear(ring, hold);
}

/* A hold that can wait does, unless it seems to fit. A plain record is a third of its event. */
static bool show_if_room(struct kt_ring *ring, struct kt_shadow *shadow, struct kt_hold *hold)
{
	const u64 pages = kt_chain_pages(ring->session->chain_pool, &hold->chain);

	if (!kt_ring_has_room(ring, pages * KT_CHAIN_PAGE / 2))
		return false;
	show(ring, shadow, hold);
	return true;
}

/* A dropped call is a loss only if the call around it is kept, so the count waits too. */
static void note_gap(struct kt_ring *ring, struct kt_shadow *shadow, u64 time)
{
	struct kt_hold *hold = hold_of(ring, shadow);
	KT_MARK(gap, KTRAIL_KIND_GAP, struct ktrail_gap_record, time);

	if (!hold->gap && (!hold->open || !append(ring, hold, &gap.event, U32_MAX))) {
		kt_ring_drop(ring, shadow, KTRAIL_LOSS_PENDING);
		return;
	}
	hold->gap = true;
	kt_chain_event(ring->session->chain_pool, hold->chain.last)->body[0]++;
}

u32 kt_hold_enter(struct kt_ring *ring, struct kt_shadow *shadow, const struct kt_event *entry,
		  u64 due)
{
	const u32 most_pages = ring->session->chain_pool->task_pages;
	struct kt_hold *hold = hold_of(ring, shadow);
	u32 place;

	if (unlikely(hold->backlog.chain.first))
		kt_backlog_drain(ring, shadow);
	place = hold->gap ? 0 : append(ring, hold, entry, most_pages);
	if (!place && hold->open && (hold->wanted || entry->time >= hold->due) &&
	    show_if_room(ring, shadow, hold))
		place = append(ring, hold, entry, most_pages);
	if (!place) {
		note_gap(ring, shadow, entry->time);
		return 0;
	}
	if (!hold->open++)
		hold->due = due;
	return place;
}

void kt_hold_leave(struct kt_ring *ring, struct kt_shadow *shadow, u32 place,
		   const struct kt_event *event, bool wanted)
{
	struct kt_chain_pool *pool = ring->session->chain_pool;
	struct kt_event *entry = kt_chain_event(pool, place);
	struct kt_hold *hold = hold_of(ring, shadow);

	hold->open--;
	if (event && append(ring, hold, event, U32_MAX)) {
		entry->error = event->error;
		entry->flags |= event->flags;
		if (wanted) {
			hold->wanted = event->time;
			hold->due = min(hold->due, event->time + PATIENCE);
		}
		if (!hold->open)
			show(ring, shadow, hold);
		return;
	}
	hold->gap = false;
	if (hold->open)
		kt_chain_cut(pool, &hold->chain, place);
	else
		clear(ring, hold);
	if (event)
		note_gap(ring, shadow, event->time);
}

bool kt_hold_mark(struct kt_ring *ring, struct kt_shadow *shadow, const struct kt_event *mark)
{
	const u32 most_pages = ring->session->chain_pool->task_pages;

	/* Where the time went matters most in a tree that is too large, so marks may go further. */
	return append(ring, hold_of(ring, shadow), mark, most_pages + most_pages / 8);
}

void kt_hold_show_if_due(struct kt_ring *ring, struct kt_shadow *shadow)
{
	struct kt_hold *hold = hold_of(ring, shadow);

	if (hold->open && kt_clock() >= hold->due)
		show_if_room(ring, shadow, hold);
}

void kt_hold_abandon(struct kt_ring *ring, struct kt_shadow *shadow)
{
	struct kt_hold *hold = hold_of(ring, shadow);

	if (!hold->open)
		return;
	if (hold->wanted || kt_clock() >= hold->due) {
		show(ring, shadow, hold);
		return;
	}
	clear(ring, hold);
	kt_shadow_forget_calls(shadow, ring->session->id);
}
