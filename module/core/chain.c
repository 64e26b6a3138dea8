// SPDX-License-Identifier: GPL-2.0
/* Chains of events, and their pool of pages. */
#include <linux/percpu.h>
#include <linux/vmalloc.h>

#include "core/chain.h"
#include "core/event.h"
#include "core/free_list.h"
#include "core/memory.h"

/* The most free pages that a CPU keeps to itself. */
#define CACHED_PAGES 16

struct kt_page_cache {
	u32 first;
	u32 count;
};

static __always_inline u32 *link_of(void *pool, u32 page)
{
	return &kt_chain_page(pool, page)->next;
}

u32 kt_chain_pages(struct kt_chain_pool *pool, const struct kt_chain *chain)
{
	return chain->last ? kt_chain_page(pool, chain->last)->number : 0;
}

static u32 take_page(struct kt_chain_pool *pool)
{
	struct kt_page_cache *cache = raw_cpu_ptr(pool->caches);
	const u32 page = cache->first;

	if (!cache->count)
		return kt_free_list_pop(&pool->free, link_of, pool);
	cache->first = *link_of(pool, page);
	cache->count--;
	return page;
}

/* Frees @count pages, from @first to the one that has the offset @last. */
static void free_pages_of(struct kt_chain_pool *pool, u32 first, u32 last, u32 count)
{
	struct kt_page_cache *cache = raw_cpu_ptr(pool->caches);

	if (cache->count + count > CACHED_PAGES) {
		kt_free_list_push(&pool->free, first, link_of(pool, last));
		return;
	}
	WRITE_ONCE(*link_of(pool, last), cache->first);
	cache->first = first;
	cache->count += count;
}

/* Returns the new last page, or 0 if that would be more pages than allowed or than there are. */
u32 kt_chain_grow(struct kt_chain_pool *pool, struct kt_chain *chain, u32 most_pages)
{
	const u32 pages = kt_chain_pages(pool, chain);
	const u32 page = pages < most_pages ? take_page(pool) : 0;

	if (page) {
		*kt_chain_page(pool, page) =
			(struct kt_chain_page){ 0, sizeof(struct kt_chain_page), pages + 1 };
		*(chain->last ? link_of(pool, chain->last) : &chain->first) = page;
	}
	return page;
}

u32 kt_chain_append(struct kt_chain_pool *pool, struct kt_chain *chain,
		    const struct kt_event *event, u32 most_pages)
{
	const u32 offset = kt_chain_reserve(pool, chain, kt_event_stride(event), most_pages);

	if (offset)
		unsafe_memcpy(kt_chain_event(pool, offset), event, sizeof(*event) + event->size,
			      "the body follows");
	return offset;
}

/* Frees the pages after @page, of a chain that has not been joined. */
void kt_chain_shorten(struct kt_chain_pool *pool, struct kt_chain *chain,
		      struct kt_chain_page *page)
{
	free_pages_of(pool, page->next, chain->last, kt_chain_pages(pool, chain) - page->number);
	page->next = 0;
}

/* The offset of the event after the one at @offset, or 0. */
u32 kt_chain_after(struct kt_chain_pool *pool, u32 offset)
{
	const struct kt_chain_page *page = kt_chain_page(pool, offset);
	u32 start = round_down(offset, KT_CHAIN_PAGE);
	u32 at = offset - start + kt_event_stride(kt_chain_event(pool, offset));

	for (; at >= page->used; at = sizeof(*page)) {
		start = page->next;
		if (!start)
			return 0;
		page = kt_chain_page(pool, start);
	}
	return start + at;
}

/*
 * Removes the events from @from up to @to, which is near the end of a chain that has not been joined.
 * The later ones move up. Returns the new offset of the one that was at @to.
 */
u32 kt_chain_remove(struct kt_chain_pool *pool, struct kt_chain *chain, u32 from, u32 to)
{
	u32 start = round_down(from, KT_CHAIN_PAGE), used = from - start, first = 0, last = from;

	while (to) {
		const struct kt_event *event = kt_chain_event(pool, to);
		const u32 size = kt_event_stride(event);

		to = kt_chain_after(pool, to);
		if (used + size > KT_CHAIN_PAGE) {
			kt_chain_page(pool, start)->used = used;
			start = kt_chain_page(pool, start)->next;
			used = sizeof(struct kt_chain_page);
		}
		last = start + used;
		first = first ?: last;
		memmove((void *)pool + last, event, size);
		used += size;
	}
	kt_chain_cut_after(pool, chain, last);
	return first;
}

void kt_chain_clear(struct kt_chain_pool *pool, struct kt_chain *chain)
{
	if (chain->first)
		free_pages_of(pool, chain->first, chain->last, kt_chain_pages(pool, chain));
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

	chain->first = kt_chain_page(pool, page)->next;
	if (!chain->first)
		chain->last = 0;
	free_pages_of(pool, page, page, 1);
}

struct kt_event *kt_chain_next(struct kt_chain_pool *pool, u32 page, const struct kt_event *event)
{
	struct kt_chain_page *head = kt_chain_page(pool, page);
	const u32 at = event ? (void *)event - (void *)head + kt_event_stride(event) :
			       sizeof(*head);

	return at + sizeof(*event) <= head->used ? (void *)head + at : NULL;
}

/* So a CPU whose trees stay small never writes to the list that all share. */
static void fill_cache(struct kt_chain_pool *pool, struct kt_page_cache *cache)
{
	u32 page;

	while (cache->count < CACHED_PAGES / 2 &&
	       (page = kt_free_list_pop(&pool->free, link_of, pool))) {
		*link_of(pool, page) = cache->first;
		cache->first = page;
		cache->count++;
	}
}

/* Room for two trees of the largest size, a thousand tasks with small ones, and the CPUs' caches. */
struct kt_chain_pool *kt_chain_pool_new(u32 ring_size)
{
	const u32 size = 2 * ring_size + (1024 + CACHED_PAGES * num_online_cpus()) * KT_CHAIN_PAGE;
	struct kt_chain_pool *pool = kt_can_spare(size) ? vmalloc(size) : NULL;
	unsigned int cpu;
	u32 page;

	BUILD_BUG_ON(KT_EVENT_MAX_SIZE + sizeof(struct kt_chain_page) > KT_CHAIN_PAGE);
	if (!pool)
		return NULL;
	pool->caches = alloc_percpu(struct kt_page_cache);
	if (!pool->caches) {
		vfree(pool);
		return NULL;
	}
	for (page = KT_CHAIN_PAGE; page < size; page += KT_CHAIN_PAGE)
		*kt_chain_page(pool, page) =
			(struct kt_chain_page){ (page + KT_CHAIN_PAGE) % size };
	atomic64_set(&pool->free, KT_CHAIN_PAGE);
	for_each_online_cpu(cpu)
		fill_cache(pool, per_cpu_ptr(pool->caches, cpu));
	pool->size = size;
	pool->task_pages = ring_size / KT_CHAIN_PAGE;
	return pool;
}

void kt_chain_pool_free(struct kt_chain_pool *pool)
{
	if (pool)
		free_percpu(pool->caches);
	vfree(pool);
}
