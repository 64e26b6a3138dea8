// SPDX-License-Identifier: GPL-2.0
/*
 * Every task that a rule wants may ask for a slot in the same instant, and the hot path cannot
 * allocate. So a pool has one for each such task, and a reserve for those that are forked before
 * the worker has caught up. A pool whose reserve is touched grows too.
 */
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "cpu.h"
#include "engine.h"
#include "free_list.h"
#include "slots.h"
#include "worker.h"

#define RESERVE 512

/* By how much the number of tasks may pass the plan before the worker is woken. */
#define STEP 64

/* Each CPU uses one of these, and the others only when it is empty. */
#define LISTS 16

static unsigned int limit = KT_SLOTS_MAX;
KT_BOUNDED_PARAM(tasks, limit, 1, KT_SLOTS_MAX);
MODULE_PARM_DESC(tasks, "The most tasks that can be inside hooked calls at once (262144)");

struct pool {
	struct kt_slot_index index;
	struct {
		atomic64_t list ____cacheline_aligned;
	} free[LISTS];
	atomic64_t reserve;
	atomic_t borrowed; /* from the reserve */

	/* Under kt_pool_lock. */
	struct list_head node;
	struct kt_slots *slots;
	u32 size;
	u32 total;
	u32 hole; /* no id below this is unused */
};

static LIST_HEAD(pools);
static atomic_t tasks;
static int planned; /* for so many tasks */

static struct pool *pool_of(const struct kt_slots *slots)
{
	return container_of(slots->index, struct pool, index);
}

static struct kt_slot *slot_of(void *memory)
{
	return memory - offsetof(struct kt_slot, memory);
}

static __always_inline u32 *link_of(void *pool, u32 id)
{
	return &kt_slots_by_id(&((struct pool *)pool)->index, id)->next;
}

static noinline u32 take_from_any(struct pool *pool)
{
	u32 i, id = 0;

	for (i = 0; i < LISTS && !id; i++)
		id = kt_free_list_pop(&pool->free[i].list, link_of, pool);
	return id;
}

static noinline u32 borrow(struct pool *pool)
{
	const u32 id = kt_free_list_pop(&pool->reserve, link_of, pool);

	if (id)
		atomic_inc(&pool->borrowed);
	if (READ_ONCE(pool->total) < limit)
		kt_worker_wake();
	return id;
}

static atomic64_t *own_list(struct pool *pool)
{
	return &pool->free[(unsigned int)raw_smp_processor_id() % LISTS].list;
}

/* The key has none yet. */
void *kt_slots_claim(struct kt_slots *slots, unsigned long key)
{
	struct pool *pool = pool_of(slots);
	struct kt_slot_bucket *bucket = kt_slots_bucket(&pool->index, key);
	struct kt_slot *slot;
	u32 i, id, used;

	if (unlikely(!key))
		return NULL;
	id = kt_free_list_pop(own_list(pool), link_of, pool) ?: take_from_any(pool) ?: borrow(pool);
	if (unlikely(!id))
		return NULL;
	slot = kt_slots_by_id(&pool->index, id);
	WRITE_ONCE(slot->key, key);
	for (i = 0; i < KT_SLOTS_PER_BUCKET; i++) {
		if (cmpxchg(&bucket->ids[i], 0, id))
			continue;
		while (unlikely((used = READ_ONCE(bucket->used)) <= i))
			cmpxchg(&bucket->used, used, i + 1);
		slot->entry = &bucket->ids[i];
		return slot->memory;
	}
	kt_slots_release(slots, slot->memory);
	return NULL;
}

/* The slot stays taken, but its key no longer finds it. */
void kt_slots_disown(void *memory)
{
	struct kt_slot *slot = slot_of(memory);

	/* Pairs with the next cmpxchg, and with the context switch of a task that finds nothing. */
	if (slot->entry)
		smp_store_release(slot->entry, 0);
	slot->entry = NULL;
}

void kt_slots_release(struct kt_slots *slots, void *memory)
{
	struct kt_slot *slot = slot_of(memory);

	kt_slots_disown(memory);
	WRITE_ONCE(slot->key, 0);
	kt_free_list_push(own_list(pool_of(slots)), slot->id, &slot->next);
}

void *kt_slots_memory(const struct kt_slots *slots, u32 id)
{
	/* Pairs with the release in add(). */
	struct kt_slot *slot =
		id < smp_load_acquire(&slots->count) ? kt_slots_by_id(slots->index, id) : NULL;

	return slot ? slot->memory : NULL;
}

void *kt_slots_at(const struct kt_slots *slots, u32 id)
{
	void *memory = kt_slots_memory(slots, id);

	return memory && READ_ONCE(slot_of(memory)->key) ? memory : NULL;
}

static bool is_oversized(int count)
{
	return count < READ_ONCE(planned) / 2 - STEP;
}

void kt_slots_count_task(int change)
{
	const int count = atomic_add_return(change, &tasks);

	if (count > READ_ONCE(planned) + STEP || is_oversized(count))
		kt_worker_wake();
}

static bool add(struct pool *pool, atomic64_t *list)
{
	struct kt_slot ***page, *slot;

	if (pool->total >= limit || !kt_can_spare((u64)RESERVE * pool->size))
		return false;
	while (kt_slots_memory(pool->slots, pool->hole))
		pool->hole++;
	page = &pool->index.pages[pool->hole / KT_SLOTS_PER_PAGE];
	*page = *page ?: kcalloc(KT_SLOTS_PER_PAGE, sizeof(**page), KT_GFP);
	slot = *page ? kvzalloc(sizeof(*slot) + pool->size, KT_GFP) : NULL;
	if (!slot)
		return false;
	slot->id = pool->hole;
	/* These pair with the loads in kt_slots_memory(). */
	smp_store_release(&(*page)[slot->id % KT_SLOTS_PER_PAGE], slot);
	smp_store_release(&pool->slots->count, max(pool->slots->count, slot->id + 1));
	WRITE_ONCE(pool->total, pool->total + 1);
	kt_free_list_push(list, slot->id, &slot->next);
	cond_resched();
	return true;
}

/* Each CPU may also have an idle task and a dead one. */
static u32 planned_total(const struct pool *pool)
{
	return RESERVE + (pool->slots->unused ? 0 : planned + 2 * num_online_cpus());
}

static void grow(struct pool *pool)
{
	u32 wanted = planned_total(pool);

	if (atomic_read(&pool->borrowed) > STEP)
		wanted = max(wanted, pool->total + pool->total / 2);
	while (atomic_read(&pool->borrowed) > 0 && add(pool, &pool->reserve))
		atomic_dec(&pool->borrowed);
	while (pool->total < wanted && add(pool, &pool->free[pool->total % LISTS].list))
		;
}

bool kt_slots_grow_all(void)
{
	struct pool *pool;

	lockdep_assert_held(&kt_pool_lock);
	WRITE_ONCE(planned, max(planned, atomic_read(&tasks)));
	list_for_each_entry(pool, &pools, node)
		grow(pool);
	return is_oversized(atomic_read(&tasks));
}

static void shrink(struct pool *pool)
{
	u32 id, surplus = 0;

	while (pool->total > planned_total(pool) + STEP && (id = take_from_any(pool))) {
		WRITE_ONCE(*link_of(pool, id), surplus);
		surplus = id;
		WRITE_ONCE(pool->total, pool->total - 1);
	}
	if (surplus)
		kt_cpu_sync();
	while ((id = surplus)) {
		struct kt_slot *slot = kt_slots_by_id(&pool->index, id);

		surplus = slot->next;
		WRITE_ONCE(pool->index.pages[id / KT_SLOTS_PER_PAGE][id % KT_SLOTS_PER_PAGE], NULL);
		pool->hole = min(pool->hole, id);
		kvfree(slot);
		cond_resched();
	}
}

/* Sizes every pool for so many tasks, as far as memory allows. */
void kt_slots_plan(unsigned int count)
{
	struct pool *pool;

	lockdep_assert_held(&kt_lock);
	atomic_set(&tasks, count);
	mutex_lock(&kt_pool_lock);
	WRITE_ONCE(planned, count);
	list_for_each_entry(pool, &pools, node)
		shrink(pool);
	kt_slots_grow_all();
	mutex_unlock(&kt_pool_lock);
}

u32 kt_slots_total(const struct kt_slots *slots)
{
	return slots->index ? READ_ONCE(pool_of(slots)->total) : 0;
}

int kt_slots_start(struct kt_slots *slots, u32 size)
{
	struct pool *pool;

	kt_slots_free(slots);
	pool = kt_vzalloc(1, sizeof(*pool));
	if (!pool)
		return -ENOMEM;
	pool->slots = slots;
	pool->size = size;
	pool->hole = 1;
	mutex_lock(&kt_pool_lock);
	list_add(&pool->node, &pools);
	/* Pairs with the address dependency in kt_slots_find(). */
	smp_store_release(&slots->index, &pool->index);
	while (pool->total < RESERVE && add(pool, &pool->reserve))
		;
	mutex_unlock(&kt_pool_lock);
	if (pool->total >= min_t(u32, RESERVE, limit))
		return 0;
	kt_slots_free(slots);
	return -ENOMEM;
}

void kt_slots_free(struct kt_slots *slots)
{
	struct pool *pool = pool_of(slots);
	u32 id, count;

	if (!slots->index)
		return;
	mutex_lock(&kt_pool_lock);
	list_del(&pool->node);
	count = slots->count;
	WRITE_ONCE(slots->count, 0);
	WRITE_ONCE(slots->index, NULL);
	mutex_unlock(&kt_pool_lock);
	kt_cpu_sync();
	for (id = 0; id < count; id++) {
		kvfree(kt_slots_by_id(&pool->index, id));
		cond_resched();
	}
	for (id = 0; id < ARRAY_SIZE(pool->index.pages); id++)
		kfree(pool->index.pages[id]);
	vfree(pool);
}
