/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A hash map of a fixed size that all CPUs share, with no lock. A key has one cache line of slots, so
 * no operation takes longer in a fuller map. A slot is held while its value is written or taken.
 */
#ifndef KT_CORE_MAP_H
#define KT_CORE_MAP_H

#include "core/memory.h"
#include <linux/atomic.h>
#include <linux/hash.h>
#include <linux/log2.h>
#include <linux/vmalloc.h>

#define KT_MAP_WAYS 8
#define KT_MAP_FREE 0
#define KT_MAP_HELD U64_MAX

/* A zeroed one has no room. Keys are neither of the two above. */
struct kt_map {
	u64 *keys;
	void *values;
	u32 slots;
	u32 value_size;
	u32 shift;
};

/* These two are called under kt_lock. */
static inline void kt_map_free(struct kt_map *map)
{
	vfree(map->keys);
	*map = (struct kt_map){};
}

/* It takes about @bytes. */
static inline int kt_map_alloc(struct kt_map *map, u32 bytes, u32 value_size)
{
	const u32 slots = roundup_pow_of_two(max_t(u32, bytes / (value_size + sizeof(u64)), 64));

	kt_map_free(map);
	map->keys = kt_vzalloc(slots, sizeof(u64) + value_size);
	if (!map->keys)
		return -ENOMEM;
	map->values = map->keys + slots;
	map->slots = slots;
	map->value_size = value_size;
	map->shift = 64 - ilog2(slots / KT_MAP_WAYS);
	return 0;
}

static __always_inline void *kt_map_value(const struct kt_map *map, const u64 *slot)
{
	return map->values + (slot - map->keys) * map->value_size;
}

/* The first of @key's slots that has @content, or NULL. Unless it is then held, it may change. */
static __always_inline u64 *kt_map_search(const struct kt_map *map, u64 key, u64 content)
{
	u64 *slot = map->keys + (key * GOLDEN_RATIO_64 >> map->shift) * KT_MAP_WAYS;
	const u64 *end = slot + KT_MAP_WAYS;

	do {
		/* Pairs with the release in kt_map_release(). */
		if (smp_load_acquire(slot) == content)
			return slot;
	} while (++slot < end);
	return NULL;
}

static __always_inline u64 *kt_map_find(const struct kt_map *map, u64 key)
{
	return kt_map_search(map, key, key);
}

/* False if the slot no longer has @key. */
static __always_inline bool kt_map_hold(u64 *slot, u64 key)
{
	return cmpxchg(slot, key, KT_MAP_HELD) == key;
}

/* Holds a free slot for @key; NULL if there is none. */
static __always_inline u64 *kt_map_hold_free(const struct kt_map *map, u64 key)
{
	u64 *slot;

	while ((slot = kt_map_search(map, key, KT_MAP_FREE)) && !kt_map_hold(slot, KT_MAP_FREE))
		;
	return slot;
}

/* Ends the hold, with the slot's key or KT_MAP_FREE. */
static __always_inline void kt_map_release(u64 *slot, u64 key)
{
	/* Pairs with the acquire in kt_map_search(), and with the next hold. */
	smp_store_release(slot, key);
}

/* Makes any word a key. */
static __always_inline u64 kt_map_key(u64 word)
{
	word ^= 0x6b747261696c0001ULL;
	return word == KT_MAP_FREE || word == KT_MAP_HELD ? 1 : word;
}

#endif
