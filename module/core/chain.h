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
	atomic64_t free;
	u32 size;
	u32 task_pages; /* the most that new calls may bring one pending tree to */
};

static inline struct kt_event *kt_chain_event(struct kt_chain_pool *pool, u32 offset)
{
	return (void *)pool + offset;
}

/* Inside kt_cpu_enter(). */
u32 kt_chain_append(struct kt_chain_pool *pool, struct kt_chain *chain,
		    const struct kt_event *event, u32 most_pages);
u32 kt_chain_pages(struct kt_chain_pool *pool, const struct kt_chain *chain);
void kt_chain_cut(struct kt_chain_pool *pool, struct kt_chain *chain, u32 offset);
void kt_chain_clear(struct kt_chain_pool *pool, struct kt_chain *chain);
void kt_chain_join(struct kt_chain_pool *pool, struct kt_chain *chain, struct kt_chain *more);
void kt_chain_drop_first_page(struct kt_chain_pool *pool, struct kt_chain *chain);

/* The event after @event in a page, or with NULL its first. Safe while the page is being changed. */
struct kt_event *kt_chain_next(struct kt_chain_pool *pool, u32 page, const struct kt_event *event);

/* NULL if there is no memory. vfree() frees it. */
struct kt_chain_pool *kt_chain_pool_new(u32 ring_size);

#endif
