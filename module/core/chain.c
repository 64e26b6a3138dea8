// SPDX-License-Identifier: GPL-2.0
/* Chains of events, and their pool of pages. */
#include <linux/vmalloc.h>

#include "core/chain.h"
#include "core/event.h"
#include "core/free_list.h"
#include "core/memory.h"

struct page_head {
	u32 next; /* in a chain, or among the free ones */
	u32 used : 13;
	u32 number : 19; /* in its chain, from 1; it means nothing once chains are joined */
};

static struct page_head *page_of(struct kt_chain_pool *pool, u32 offset)
{
	return (void *)pool + round_down(offset, KT_CHAIN_PAGE);
}

static __always_inline u32 *link_of(void *pool, u32 page)
{
	return &page_of(pool, page)->next;
}

static u32 stride(const struct kt_event *event)
{
	return ALIGN(sizeof(*event) + event->size, 8);
}

u32 kt_chain_pages(struct kt_chain_pool *pool, const struct kt_chain *chain)
{
	return chain->last ? page_of(pool, chain->last)->number : 0;
}

/* Returns the event's offset, or 0 if that would take more pages than allowed or than there are. */
u32 kt_chain_append(struct kt_chain_pool *pool, struct kt_chain *chain,
		    const struct kt_event *event, u32 most_pages)
{
	u32 page = round_down(chain->last, KT_CHAIN_PAGE);

	if (!page || page_of(pool, page)->used + stride(event) > KT_CHAIN_PAGE) {
		u32 *link = page ? link_of(pool, page) : &chain->first;
		const u32 pages = kt_chain_pages(pool, chain);

		page = pages < most_pages ? kt_free_list_pop(&pool->free, link_of, pool) : 0;
		if (!page)
			return 0;
		*page_of(pool, page) = (struct page_head){ 0, sizeof(struct page_head), pages + 1 };
		*link = page;
	}
	chain->last = page + page_of(pool, page)->used;
	page_of(pool, page)->used += stride(event);
	unsafe_memcpy(kt_chain_event(pool, chain->last), event, sizeof(*event) + event->size,
		      "the body follows");
	return chain->last;
}

/* Removes the event at @offset and all later ones. */
void kt_chain_cut(struct kt_chain_pool *pool, struct kt_chain *chain, u32 offset)
{
	struct page_head *page = page_of(pool, offset);

	if (page->next)
		kt_free_list_push(&pool->free, page->next, link_of(pool, chain->last));
	page->next = 0;
	page->used = offset % KT_CHAIN_PAGE;
	chain->last = offset;
}

void kt_chain_clear(struct kt_chain_pool *pool, struct kt_chain *chain)
{
	if (chain->first)
		kt_free_list_push(&pool->free, chain->first, link_of(pool, chain->last));
	*chain = (struct kt_chain){};
}

/* Moves all of @more to the end of @chain. */
void kt_chain_join(struct kt_chain_pool *pool, struct kt_chain *chain, struct kt_chain *more)
{
	if (!more->first)
		return;
	*(chain->first ? link_of(pool, chain->last) : &chain->first) = more->first;
	chain->last = more->last;
	*more = (struct kt_chain){};
}

void kt_chain_drop_first_page(struct kt_chain_pool *pool, struct kt_chain *chain)
{
	const u32 page = chain->first;

	chain->first = page_of(pool, page)->next;
	if (!chain->first)
		chain->last = 0;
	kt_free_list_push(&pool->free, page, link_of(pool, page));
}

struct kt_event *kt_chain_next(struct kt_chain_pool *pool, u32 page, const struct kt_event *event)
{
	struct page_head *head = page_of(pool, page);
	const u32 at = event ? (void *)event - (void *)head + stride(event) : sizeof(*head);

	return at + sizeof(*event) <= head->used ? (void *)head + at : NULL;
}

/* Room for two trees of the largest size, and for a thousand tasks with small ones. */
struct kt_chain_pool *kt_chain_pool_new(u32 ring_size)
{
	const u32 size = 2 * ring_size + 1024 * KT_CHAIN_PAGE;
	struct kt_chain_pool *pool = kt_can_spare(size) ? vmalloc(size) : NULL;
	u32 page;

	BUILD_BUG_ON(KT_EVENT_MAX_SIZE + sizeof(struct page_head) > KT_CHAIN_PAGE);
	if (!pool)
		return NULL;
	for (page = KT_CHAIN_PAGE; page < size; page += KT_CHAIN_PAGE)
		*page_of(pool, page) = (struct page_head){ (page + KT_CHAIN_PAGE) % size };
	atomic64_set(&pool->free, KT_CHAIN_PAGE);
	pool->size = size;
	pool->task_pages = ring_size / KT_CHAIN_PAGE;
	return pool;
}
