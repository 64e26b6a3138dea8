/* SPDX-License-Identifier: GPL-2.0 */
/* A pool of memory that a task can have for a while, found by a key without a lock. */
#ifndef KT_SLOTS_H
#define KT_SLOTS_H

#include <linux/hash.h>
#include <linux/list.h>

#define KT_SLOTS_MAX (1U << 18)
#define KT_SLOTS_PER_PAGE 512
#define KT_SLOTS_BUCKET_BITS 14
#define KT_SLOTS_PER_BUCKET 15

struct kt_slot {
	unsigned long key; /* 0 while it is free */
	u32 *entry; /* in its bucket, or NULL */
	u32 id;
	u32 next; /* among the free ones */
	u64 memory[];
};

struct kt_slot_bucket {
	u32 used; /* no entry after so many has ever had an id */
	u32 ids[KT_SLOTS_PER_BUCKET];
};

struct kt_slot_index {
	struct kt_slot_bucket buckets[1 << KT_SLOTS_BUCKET_BITS];
	struct kt_slot **pages[KT_SLOTS_MAX / KT_SLOTS_PER_PAGE + 1];
};

/* A zeroed one has no slots. */
struct kt_slots {
	struct kt_slot_index *index;
	u32 count; /* ids are below this */
	bool unused; /* none is taken, and no rule takes any */
};

/* Under kt_lock. Nothing may use the slots by the time they are freed. */
int kt_slots_start(struct kt_slots *slots, u32 size);
void kt_slots_free(struct kt_slots *slots);
void kt_slots_plan(unsigned int tasks);
u32 kt_slots_total(const struct kt_slots *slots);

/* Under kt_pool_lock. Returns whether kt_slots_plan() would give much back. */
bool kt_slots_grow_all(void);

/* Under either lock: a slot's memory, or NULL. The first is only for those that are taken. */
void *kt_slots_at(const struct kt_slots *slots, u32 id);
void *kt_slots_memory(const struct kt_slots *slots, u32 id);

/* Inside kt_cpu_enter(). A slot starts zeroed, and keeps what its last owner left in it. */
void *kt_slots_claim(struct kt_slots *slots, unsigned long key);
void kt_slots_disown(void *memory);
void kt_slots_release(struct kt_slots *slots, void *memory);
void kt_slots_count_task(int change);

static __always_inline struct kt_slot *kt_slots_by_id(const struct kt_slot_index *index, u32 id)
{
	return READ_ONCE(index->pages[id / KT_SLOTS_PER_PAGE][id % KT_SLOTS_PER_PAGE]);
}

static __always_inline struct kt_slot_bucket *kt_slots_bucket(struct kt_slot_index *index,
							      unsigned long key)
{
	return &index->buckets[hash_long(key, KT_SLOTS_BUCKET_BITS)];
}

static __always_inline void *kt_slots_find(const struct kt_slots *slots, unsigned long key)
{
	struct kt_slot_index *index = READ_ONCE(slots->index);
	const struct kt_slot_bucket *bucket;
	u32 left;

	if (unlikely(!index || !key))
		return NULL;
	bucket = kt_slots_bucket(index, key);
	for (left = READ_ONCE(bucket->used); left; left--) {
		const u32 id = READ_ONCE(bucket->ids[left - 1]);
		struct kt_slot *slot = id ? kt_slots_by_id(index, id) : NULL;

		if (slot && READ_ONCE(slot->key) == key)
			return slot->memory;
	}
	return NULL;
}

#endif
