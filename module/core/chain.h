/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Chains of events that are not in a ring yet, in pages from their session's pool. An event is
 * known by its offset into the pool, which is never 0. No operation takes longer for a longer
 * chain.
 */
#ifndef KT_CORE_CHAIN_H
#define KT_CORE_CHAIN_H

#include "core/event.h"

#define KT_CHAIN_PAGE 4096U

/* A zeroed one is empty. */
struct kt_chain {
	u32 first; /* page */
	u32 last; /* the latest event's offset, or where the chain was cut */
};

/* Its first page is this. */
struct kt_chain_pool {
	struct kt_page_cache __percpu *caches;
	u32 size;
	u32 task_pages; /* the most that new calls may bring one pending tree to */
	atomic64_t free ____cacheline_aligned;
};

/* The start of each other page. */
struct kt_chain_page {
	u32 next; /* in a chain, or among the free ones */
	u32 used;
	u32 number; /* in its chain, from 1; it means nothing once chains are joined */
} __aligned(8);

static inline struct kt_chain_page *kt_chain_page(struct kt_chain_pool *pool, u32 offset)
{
	return (void *)pool + round_down(offset, KT_CHAIN_PAGE);
}

static inline struct kt_event *kt_chain_event(struct kt_chain_pool *pool, u32 offset)
{
	return (void *)pool + offset;
}

/* Inside kt_cpu_enter(). */
u32 kt_chain_append(struct kt_chain_pool *pool, struct kt_chain *chain,
		    const struct kt_event *event, u32 most_pages);
u32 kt_chain_pages(struct kt_chain_pool *pool, const struct kt_chain *chain);
u32 kt_chain_grow(struct kt_chain_pool *pool, struct kt_chain *chain, u32 most_pages);
void kt_chain_shorten(struct kt_chain_pool *pool, struct kt_chain *chain,
		      struct kt_chain_page *page);
u32 kt_chain_after(struct kt_chain_pool *pool, u32 offset);
u32 kt_chain_remove(struct kt_chain_pool *pool, struct kt_chain *chain, u32 from, u32 to);
void kt_chain_clear(struct kt_chain_pool *pool, struct kt_chain *chain);
void kt_chain_join(struct kt_chain_pool *pool, struct kt_chain *chain, struct kt_chain *more);
void kt_chain_drop_first_page(struct kt_chain_pool *pool, struct kt_chain *chain);

/* Returns the offset of @size more bytes, or 0 if kt_chain_grow() fails. */
static __always_inline u32 kt_chain_reserve(struct kt_chain_pool *pool, struct kt_chain *chain,
					    u32 size, u32 most_pages)
{
	u32 page = round_down(chain->last, KT_CHAIN_PAGE), used;

	if (unlikely(!page || kt_chain_page(pool, page)->used + size > KT_CHAIN_PAGE)) {
		page = most_pages ? kt_chain_grow(pool, chain, most_pages) : 0;
		if (!page)
			return 0;
	}
	used = kt_chain_page(pool, page)->used;
	kt_chain_page(pool, page)->used = used + size;
	return chain->last = page | used;
}

/* Removes the event at @offset and all later ones. Its page stays, even if that is then empty. */
static __always_inline void kt_chain_cut(struct kt_chain_pool *pool, struct kt_chain *chain,
					 u32 offset)
{
	struct kt_chain_page *page = kt_chain_page(pool, offset);

	if (unlikely(page->next))
		kt_chain_shorten(pool, chain, page);
	page->used = offset % KT_CHAIN_PAGE;
	chain->last = offset;
}

/* Removes all events after the one at @offset. */
static __always_inline void kt_chain_cut_after(struct kt_chain_pool *pool, struct kt_chain *chain,
					       u32 offset)
{
	kt_chain_cut(pool, chain, offset);
	kt_chain_page(pool, offset)->used += kt_event_stride(kt_chain_event(pool, offset));
}

/* The event after @event in a page, or with NULL its first. Safe while the page is being changed. */
struct kt_event *kt_chain_next(struct kt_chain_pool *pool, u32 page, const struct kt_event *event);

/* NULL if there is no memory. */
struct kt_chain_pool *kt_chain_pool_new(u32 ring_size);
void kt_chain_pool_free(struct kt_chain_pool *pool);

#endif
