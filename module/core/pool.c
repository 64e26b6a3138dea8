// SPDX-License-Identifier: GPL-2.0
/*
 * Grows and shrinks the pools. Every task that a rule wants may ask for an item in the same instant,
 * and the hot path cannot allocate. So a pool has one for each such task, and a reserve for those that
 * are forked before the worker has caught up. A pool whose reserve is touched grows too.
 */
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "core/cpu.h"
#include "core/free_list.h"
#include "core/lock.h"
#include "core/memory.h"
#include "core/pool.h"
#include "core/worker.h"

#define RESERVE 512

/* By how much the number of tasks may pass the plan before the worker is woken. */
#define STEP 64

/* Each CPU uses one of these, and the others only when it is empty. */
#define LISTS 16

static unsigned int limit = KT_POOL_MAX;
KT_BOUNDED_PARAM(tasks, limit, 1, KT_POOL_MAX);
MODULE_PARM_DESC(tasks, "The most tasks that can be inside hooked calls at once (262144)");

struct store {
	struct kt_pool_index index;
	struct {
		atomic64_t list ____cacheline_aligned;
	} free[LISTS];
	atomic64_t reserve;
	atomic_t borrowed; /* from the reserve */

	/* Under kt_pool_lock. */
	struct list_head node;
	struct kt_pool *pool;
	u32 size;
	u32 total;
	u32 hole; /* no id below this is unused */
};

static LIST_HEAD(pools);
static atomic_t tasks;
static int planned; /* for so many tasks */

static struct store *store_of(const struct kt_pool *pool)
{
	return container_of(pool->index, struct store, index);
}

static struct kt_pool_item *item_of(void *memory)
{
	return memory - offsetof(struct kt_pool_item, memory);
}

static __always_inline u32 *link_of(void *store, u32 id)
{
	return &kt_pool_by_id(&((struct store *)store)->index, id)->next;
}

static noinline u32 take_from_any(struct store *store)
{
	u32 i, id = 0;

	for (i = 0; i < LISTS && !id; i++)
		id = kt_free_list_pop(&store->free[i].list, link_of, store);
	return id;
}

static noinline u32 borrow(struct store *store)
{
	const u32 id = kt_free_list_pop(&store->reserve, link_of, store);

	if (id)
		atomic_inc(&store->borrowed);
	if (READ_ONCE(store->total) < limit)
		kt_worker_wake();
	return id;
}

static atomic64_t *own_list(struct store *store)
{
	return &store->free[(unsigned int)raw_smp_processor_id() % LISTS].list;
}

/* The key has none yet. */
void *kt_pool_claim(struct kt_pool *pool, unsigned long key)
{
	struct store *store = store_of(pool);
	struct kt_pool_bucket *bucket = kt_pool_bucket(&store->index, key);
	struct kt_pool_item *item;
	u32 i, id, used;

	if (unlikely(!key))
		return NULL;
	id = kt_free_list_pop(own_list(store), link_of, store) ?:
		     take_from_any(store)		       ?:
								 borrow(store);
	if (unlikely(!id))
		return NULL;
	item = kt_pool_by_id(&store->index, id);
	WRITE_ONCE(item->key, key);
	for (i = 0; i < KT_POOL_PER_BUCKET; i++) {
		if (cmpxchg(&bucket->ids[i], 0, id))
			continue;
		while (unlikely((used = READ_ONCE(bucket->used)) <= i))
			cmpxchg(&bucket->used, used, i + 1);
		item->entry = &bucket->ids[i];
		return item->memory;
	}
	kt_pool_release(pool, item->memory);
	return NULL;
}

/* The item stays taken, but its key no longer finds it. */
void kt_pool_disown(void *memory)
{
	struct kt_pool_item *item = item_of(memory);

	/* Pairs with the next cmpxchg, and with the context switch of a task that finds nothing. */
	if (item->entry)
		smp_store_release(item->entry, 0);
	item->entry = NULL;
}

void kt_pool_release(struct kt_pool *pool, void *memory)
{
	struct kt_pool_item *item = item_of(memory);

	kt_pool_disown(memory);
	WRITE_ONCE(item->key, 0);
	kt_free_list_push(own_list(store_of(pool)), item->id, &item->next);
}

void *kt_pool_memory(const struct kt_pool *pool, u32 id)
{
	/* Pairs with the release in add(). */
	struct kt_pool_item *item =
		id < smp_load_acquire(&pool->count) ? kt_pool_by_id(pool->index, id) : NULL;

	return item ? item->memory : NULL;
}

void *kt_pool_at(const struct kt_pool *pool, u32 id)
{
	void *memory = kt_pool_memory(pool, id);

	return memory && READ_ONCE(item_of(memory)->key) ? memory : NULL;
}

static bool is_oversized(int count)
{
	return count < READ_ONCE(planned) / 2 - STEP;
}

void kt_pool_count_task(int change)
{
	const int count = atomic_add_return(change, &tasks);

	if (count > READ_ONCE(planned) + STEP || is_oversized(count))
		kt_worker_wake();
}

static bool add(struct store *store, atomic64_t *list)
{
	struct kt_pool_item ***page, *item;

	if (store->total >= limit || !kt_can_spare((u64)RESERVE * store->size))
		return false;
	while (kt_pool_memory(store->pool, store->hole))
		store->hole++;
	page = &store->index.pages[store->hole / KT_POOL_PER_PAGE];
	*page = *page ?: kcalloc(KT_POOL_PER_PAGE, sizeof(**page), KT_GFP);
	item = *page ? kvzalloc(sizeof(*item) + store->size, KT_GFP) : NULL;
	if (!item)
		return false;
	item->id = store->hole;
	/* These pair with the loads in kt_pool_memory(). */
	smp_store_release(&(*page)[item->id % KT_POOL_PER_PAGE], item);
	smp_store_release(&store->pool->count, max(store->pool->count, item->id + 1));
	WRITE_ONCE(store->total, store->total + 1);
	kt_free_list_push(list, item->id, &item->next);
	cond_resched();
	return true;
}

/* Each CPU may also have an idle task and a dead one. */
static u32 planned_total(const struct store *store)
{
	return RESERVE + (store->pool->unused ? 0 : planned + 2 * num_online_cpus());
}

static void grow(struct store *store)
{
	u32 wanted = planned_total(store);

	if (atomic_read(&store->borrowed) > STEP)
		wanted = max(wanted, store->total + store->total / 2);
	while (atomic_read(&store->borrowed) > 0 && add(store, &store->reserve))
		atomic_dec(&store->borrowed);
	while (store->total < wanted && add(store, &store->free[store->total % LISTS].list))
		;
}

bool kt_pool_grow_all(void)
{
	struct store *store;

	lockdep_assert_held(&kt_pool_lock);
	WRITE_ONCE(planned, max(planned, atomic_read(&tasks)));
	list_for_each_entry(store, &pools, node)
		grow(store);
	return is_oversized(atomic_read(&tasks));
}

static void shrink(struct store *store)
{
	u32 id, surplus = 0;

	while (store->total > planned_total(store) + STEP && (id = take_from_any(store))) {
		WRITE_ONCE(*link_of(store, id), surplus);
		surplus = id;
		WRITE_ONCE(store->total, store->total - 1);
	}
	if (surplus)
		kt_cpu_sync();
	while ((id = surplus)) {
		struct kt_pool_item *item = kt_pool_by_id(&store->index, id);

		surplus = item->next;
		WRITE_ONCE(store->index.pages[id / KT_POOL_PER_PAGE][id % KT_POOL_PER_PAGE], NULL);
		store->hole = min(store->hole, id);
		kvfree(item);
		cond_resched();
	}
}

/* Sizes every pool for so many tasks, as far as memory allows. */
void kt_pool_plan(unsigned int count)
{
	struct store *store;

	lockdep_assert_held(&kt_lock);
	atomic_set(&tasks, count);
	mutex_lock(&kt_pool_lock);
	WRITE_ONCE(planned, count);
	list_for_each_entry(store, &pools, node)
		shrink(store);
	kt_pool_grow_all();
	mutex_unlock(&kt_pool_lock);
}

u32 kt_pool_total(const struct kt_pool *pool)
{
	return pool->index ? READ_ONCE(store_of(pool)->total) : 0;
}

int kt_pool_start(struct kt_pool *pool, u32 size)
{
	struct store *store;

	kt_pool_free(pool);
	store = kt_vzalloc(1, sizeof(*store));
	if (!store)
		return -ENOMEM;
	store->pool = pool;
	store->size = size;
	store->hole = 1;
	mutex_lock(&kt_pool_lock);
	list_add(&store->node, &pools);
	/* Pairs with the address dependency in kt_pool_find(). */
	smp_store_release(&pool->index, &store->index);
	while (store->total < RESERVE && add(store, &store->reserve))
		;
	mutex_unlock(&kt_pool_lock);
	if (store->total >= min_t(u32, RESERVE, limit))
		return 0;
	kt_pool_free(pool);
	return -ENOMEM;
}

void kt_pool_free(struct kt_pool *pool)
{
	struct store *store = store_of(pool);
	u32 id, count;

	if (!pool->index)
		return;
	mutex_lock(&kt_pool_lock);
	list_del(&store->node);
	count = pool->count;
	WRITE_ONCE(pool->count, 0);
	WRITE_ONCE(pool->index, NULL);
	mutex_unlock(&kt_pool_lock);
	kt_cpu_sync();
	for (id = 0; id < count; id++) {
		kvfree(kt_pool_by_id(&store->index, id));
		cond_resched();
	}
	for (id = 0; id < ARRAY_SIZE(store->index.pages); id++)
		kfree(store->index.pages[id]);
	vfree(store);
}
