/* SPDX-License-Identifier: GPL-2.0 */
/* A pool of memory that a task can have for a while, found by a key without a lock. */
#ifndef KT_CORE_POOL_H
#define KT_CORE_POOL_H

#include <linux/hash.h>
#include <linux/list.h>

#define KT_POOL_MAX (1U << 18)
#define KT_POOL_PER_PAGE 512
#define KT_POOL_BUCKET_BITS 14
#define KT_POOL_PER_BUCKET 15

struct kt_pool_item {
	unsigned long key; /* 0 while it is free */
	u32 *entry; /* in its bucket, or NULL */
	u32 id;
	u32 next; /* among the free ones */
	u64 memory[];
};

struct kt_pool_bucket {
	u32 used; /* no entry after so many has ever had an id */
	u32 ids[KT_POOL_PER_BUCKET];
};

struct kt_pool_index {
	struct kt_pool_bucket buckets[1 << KT_POOL_BUCKET_BITS];
	struct kt_pool_item **pages[KT_POOL_MAX / KT_POOL_PER_PAGE + 1];
};

/* A zeroed one is empty. */
struct kt_pool {
	struct kt_pool_index *index;
	u32 count; /* ids are below this */
	bool unused; /* none is taken, and no rule takes any */
};

/* Under kt_lock. Nothing may use the pool by the time it is freed. */
int kt_pool_start(struct kt_pool *pool, u32 size);
void kt_pool_free(struct kt_pool *pool);
void kt_pool_plan(unsigned int tasks);
u32 kt_pool_total(const struct kt_pool *pool);

/* Under kt_pool_lock. Returns whether kt_pool_plan() would give much back. */
bool kt_pool_grow_all(void);

/* Under either lock: an item's memory, or NULL. The first is only for those that are taken. */
void *kt_pool_at(const struct kt_pool *pool, u32 id);
void *kt_pool_memory(const struct kt_pool *pool, u32 id);

/* Inside kt_cpu_enter(). An item starts zeroed, and keeps what its last owner left in it. */
void *kt_pool_claim(struct kt_pool *pool, unsigned long key);
void kt_pool_disown(void *memory);
void kt_pool_release(struct kt_pool *pool, void *memory);
void kt_pool_count_task(int change);

static __always_inline struct kt_pool_item *kt_pool_by_id(const struct kt_pool_index *index, u32 id)
{
	return READ_ONCE(index->pages[id / KT_POOL_PER_PAGE][id % KT_POOL_PER_PAGE]);
}

static __always_inline struct kt_pool_bucket *kt_pool_bucket(struct kt_pool_index *index,
							     unsigned long key)
{
	return &index->buckets[hash_long(key, KT_POOL_BUCKET_BITS)];
}

static __always_inline void *kt_pool_find(const struct kt_pool *pool, unsigned long key)
{
	struct kt_pool_index *index = READ_ONCE(pool->index);
	const struct kt_pool_bucket *bucket;
	u32 left;

	if (unlikely(!index || !key))
		return NULL;
	bucket = kt_pool_bucket(index, key);
	for (left = READ_ONCE(bucket->used); left; left--) {
		const u32 id = READ_ONCE(bucket->ids[left - 1]);
		struct kt_pool_item *item = id ? kt_pool_by_id(index, id) : NULL;

		if (item && READ_ONCE(item->key) == key)
			return item->memory;
	}
	return NULL;
}

#endif
