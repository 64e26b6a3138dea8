// SPDX-License-Identifier: GPL-2.0
/* Holds, their pool of pages, and their way to the ring. */
#include <linux/vmalloc.h>

#include "engine.h"
#include "note.h"
#include "session.h"

#define PAGE 4096U

/* A wanted call waits no longer than this for the calls around it to be settled. */
#define PATIENCE NSEC_PER_SEC

struct page_head {
	u32 next; /* the place of the next page, in a hold or among the free ones */
	u32 used;
};

/* Its first page is this, so that no place is 0. */
struct kt_hold_pool {
	atomic64_t free; /* a page's place, under a count of changes that exposes a stale one */
	u32 task_pages; /* the most that new calls may bring one hold to */
};

static struct page_head *page_of(struct kt_hold_pool *pool, u32 place)
{
	return (void *)pool + round_down(place, PAGE);
}

static struct kt_event *event_at(struct kt_hold_pool *pool, u32 place)
{
	return (void *)pool + place;
}

static u32 stride(const struct kt_event *event)
{
	return ALIGN(sizeof(*event) + event->size, 8);
}

static struct kt_hold *hold_of(const struct kt_ring *ring, const struct kt_shadow *shadow)
{
	return &shadow->desk->holds[ring->session->id];
}

static s64 changed(s64 old, u32 place)
{
	return (u64)(upper_32_bits(old) + 1) << 32 | place;
}

static u32 take_page(struct kt_hold_pool *pool)
{
	s64 old = atomic64_read(&pool->free);

	do {
		if (!lower_32_bits(old))
			return 0;
	} while (!atomic64_try_cmpxchg(&pool->free, &old,
				       changed(old, READ_ONCE(page_of(pool, old)->next))));
	*page_of(pool, old) = (struct page_head){ .used = sizeof(struct page_head) };
	return lower_32_bits(old);
}

/* Returns how many pages the chain had. */
static u32 give_back(struct kt_hold_pool *pool, u32 first)
{
	struct page_head *last = page_of(pool, first);
	u32 count = 1;
	s64 old;

	for (; last->next; count++)
		last = page_of(pool, last->next);
	old = atomic64_read(&pool->free);
	do
		WRITE_ONCE(last->next, lower_32_bits(old));
	while (!atomic64_try_cmpxchg(&pool->free, &old, changed(old, first)));
	return count;
}

static void clear(struct kt_hold_pool *pool, struct kt_hold *hold)
{
	if (hold->first)
		give_back(pool, hold->first);
	*hold = (struct kt_hold){};
}

/* Returns the event's place, or 0 if that would take more than @most pages or than there are. */
static u32 append(struct kt_hold_pool *pool, struct kt_hold *hold, const struct kt_event *event,
		  u32 most)
{
	u32 page = round_down(hold->last, PAGE);

	if (!page || page_of(pool, page)->used + stride(event) > PAGE) {
		u32 *link = page ? &page_of(pool, page)->next : &hold->first;

		page = hold->pages < most ? take_page(pool) : 0;
		if (!page)
			return 0;
		*link = page;
		hold->pages++;
	}
	hold->last = page + page_of(pool, page)->used;
	hold->gap = false;
	page_of(pool, page)->used += stride(event);
	unsafe_memcpy(event_at(pool, hold->last), event, sizeof(*event) + event->size,
		      "the body follows");
	return hold->last;
}

/* Removes the event at @place and all later ones. */
static void cut(struct kt_hold_pool *pool, struct kt_hold *hold, u32 place)
{
	struct page_head *page = page_of(pool, place);

	if (page->next)
		hold->pages -= give_back(pool, page->next);
	*page = (struct page_head){ .used = place % PAGE };
	hold->last = place;
	hold->gap = false;
}

/* The place of the first event at or after @used bytes into a page, or 0. */
static u32 seek(struct kt_hold_pool *pool, u32 page, u32 used)
{
	for (; page && used >= page_of(pool, page)->used; used = sizeof(struct page_head))
		page = page_of(pool, page)->next;
	return page ? page + used : 0;
}

#define for_each_event(pool, hold, event, place)                          \
	for (place = seek(pool, (hold)->first, sizeof(struct page_head)); \
	     place && (event = event_at(pool, place), true);              \
	     place = seek(pool, round_down(place, PAGE), place % PAGE + stride(event)))

/* Of the calls that failed, only the first with its caller's error is on the way to the cause. */
struct sieve {
	unsigned int skipping; /* open calls in a subtree that is left out */
	unsigned int failing; /* open calls on the way */
	u16 error;
	bool found;
	u8 voids[KTRAIL_CONTEXTS];
};

static bool passes(struct sieve *sieve, const struct kt_event *event)
{
	const int step = kt_event_is_entry(event) - kt_event_is_return(event);

	if (sieve->skipping || (step > 0 && event->error && sieve->failing &&
				(sieve->found || event->error != sieve->error))) {
		sieve->skipping += step;
		return false;
	}
	if (event->flags & KT_EVENT_VOID) {
		sieve->voids[KTRAIL_HEAD_CONTEXT(event->head)] += step;
		return false;
	}
	if (event->error) {
		sieve->error = event->error;
		sieve->failing += step;
		sieve->found = step < 0;
	}
	return true;
}

static bool is_gap(const struct kt_event *event)
{
	return !kt_event_is_call(event) && KTRAIL_HEAD_KIND(event->head) == KTRAIL_KIND_GAP;
}

/* Returns how many calls it would have recorded or reported, and whether the ring has room. */
static u64 measure(struct kt_ring *ring, const struct kt_hold *hold, bool *fits)
{
	struct kt_hold_pool *pool = ring->session->hold_pool;
	struct sieve sieve = {};
	struct kt_event *event;
	u64 calls = 0, size = 0;
	u32 place;

	for_each_event(pool, hold, event, place) {
		if (!passes(&sieve, event))
			continue;
		calls += is_gap(event) ? event->body[0] : kt_event_is_entry(event);
		/* A record with a body may leave as much unused at the end of a block. */
		size += kt_event_record_size(event) * (event->size ? 2 : 1);
	}
	*fits = kt_ring_has_room(ring, size + size / 16);
	return calls;
}

static void replay(struct kt_ring *ring, struct kt_shadow *shadow, struct kt_hold *hold)
{
	struct kt_hold_pool *pool = ring->session->hold_pool;
	struct sieve sieve = {};
	struct kt_event *event;
	u32 place;

	for_each_event(pool, hold, event, place) {
		if (!passes(&sieve, event))
			continue;
		if (is_gap(event))
			kt_ring_count_many(ring, KTRAIL_LOSS_HELD, event->body[0]);
		if (kt_event_is_call(event))
			event->head -=
				KTRAIL_HEAD(0, 0, sieve.voids[KTRAIL_HEAD_CONTEXT(event->head)], 0);
		if (event->flags & KT_EVENT_SPARE_STACK && KTRAIL_HEAD_DEPTH(event->head))
			event->head -= KTRAIL_TYPE_ENTRY_STACK - KTRAIL_TYPE_ENTRY;
		kt_ring_write_late(ring, shadow, event);
	}
	kt_ring_change_task(ring);
	clear(pool, hold);
}

/* All of it or, if the ring has no room, none. A @settled hold is emptied either way. */
static bool show(struct kt_ring *ring, struct kt_shadow *shadow, bool settled)
{
	struct kt_hold *hold = hold_of(ring, shadow);
	bool fits;
	u64 calls = measure(ring, hold, &fits);

	if (fits) {
		replay(ring, shadow, hold);
	} else if (settled) {
		kt_ring_drop_many(ring, shadow, KTRAIL_LOSS_RING, calls);
		clear(ring->session->hold_pool, hold);
	}
	return fits;
}

/* A dropped call is a loss only if the call around it is kept, so the count waits too. */
static void note_gap(struct kt_ring *ring, struct kt_shadow *shadow, u64 time)
{
	struct kt_hold_pool *pool = ring->session->hold_pool;
	struct kt_hold *hold = hold_of(ring, shadow);
	KT_MARK(gap, KTRAIL_KIND_GAP, struct ktrail_gap_record, time);

	if (!hold->gap && (!hold->open || !append(pool, hold, &gap.event, U32_MAX))) {
		kt_ring_drop(ring, shadow, KTRAIL_LOSS_HELD);
		return;
	}
	hold->gap = true;
	event_at(pool, hold->last)->body[0]++;
}

u32 kt_hold_enter(struct kt_ring *ring, struct kt_shadow *shadow, const struct kt_event *entry,
		  u64 due)
{
	struct kt_hold_pool *pool = ring->session->hold_pool;
	struct kt_hold *hold = hold_of(ring, shadow);
	u32 place = hold->gap ? 0 : append(pool, hold, entry, pool->task_pages);

	if (!place && hold->open && (hold->wanted || entry->time >= hold->due) &&
	    show(ring, shadow, false))
		place = append(pool, hold, entry, pool->task_pages);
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
	struct kt_hold_pool *pool = ring->session->hold_pool;
	struct kt_hold *hold = hold_of(ring, shadow);
	struct kt_event *entry = event_at(pool, place);

	hold->open--;
	if (event && append(pool, hold, event, U32_MAX)) {
		entry->error = event->error;
		entry->flags |= event->flags;
		if (wanted) {
			hold->wanted = event->time;
			hold->due = min(hold->due, event->time + PATIENCE);
		}
		if (!hold->open)
			show(ring, shadow, true);
		return;
	}
	if (hold->open)
		cut(pool, hold, place);
	else
		clear(pool, hold);
	if (event)
		note_gap(ring, shadow, event->time);
}

bool kt_hold_mark(struct kt_ring *ring, struct kt_shadow *shadow, const struct kt_event *mark)
{
	struct kt_hold_pool *pool = ring->session->hold_pool;

	/* Where the time went matters most in a tree that is too large, so marks may go further. */
	return append(pool, hold_of(ring, shadow), mark, pool->task_pages + pool->task_pages / 8);
}

void kt_hold_show_if_due(struct kt_ring *ring, struct kt_shadow *shadow, bool last_chance)
{
	const struct kt_hold *hold = hold_of(ring, shadow);

	if (hold->open && (sched_clock() >= hold->due || (last_chance && hold->wanted)) &&
	    !show(ring, shadow, last_chance) && last_chance)
		kt_shadow_forget_calls(shadow, ring->session->id);
}

/* The task has died. */
void kt_hold_abandon(struct kt_ring *ring, struct kt_shadow *shadow)
{
	struct kt_hold *hold = hold_of(ring, shadow);

	kt_hold_show_if_due(ring, shadow, true);
	if (!hold->open)
		return;
	clear(ring->session->hold_pool, hold);
	kt_shadow_forget_calls(shadow, ring->session->id);
}

/* Room for two trees of the largest size, and for a thousand tasks with small ones. */
int kt_hold_pool_start(struct kt_session *session)
{
	const u32 size = 2 * session->ring_size + 1024 * PAGE;
	struct kt_hold_pool *pool;
	u32 page;

	lockdep_assert_held(&kt_lock);
	BUILD_BUG_ON(KT_EVENT_MAX_SIZE + sizeof(struct page_head) > PAGE);
	if (session->hold_pool)
		return 0;
	pool = kt_can_spare(size) ? vmalloc(size) : NULL;
	if (!pool)
		return -ENOMEM;
	for (page = PAGE; page < size; page += PAGE)
		page_of(pool, page)->next = page + PAGE < size ? page + PAGE : 0;
	atomic64_set(&pool->free, PAGE);
	pool->task_pages = session->ring_size / PAGE;
	/* Pairs with the address dependency in whichever CPU first holds a call. */
	smp_store_release(&session->hold_pool, pool);
	return 0;
}

void kt_hold_pool_free(struct kt_session *session)
{
	vfree(session->hold_pool);
}
