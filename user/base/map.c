// SPDX-License-Identifier: GPL-2.0
/* A hash map from 64-bit keys to ids, with linear probing. */
#include "base/map.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL
#define LONG_DATA 128
#define ROOT_OF_TWO 0xb504f333f9de6485ULL

static size_t home(const struct map *map, uint64_t key)
{
	return (key * GOLDEN_RATIO) >> (64 - __builtin_ctzll(map->capacity));
}

/* The key's slot, or the empty one where it would go. */
static struct map_slot *find(const struct map *map, uint64_t key)
{
	size_t i = home(map, key);

	while (map->slots[i].id && map->slots[i].key != key)
		i = (i + 1) & (map->capacity - 1);
	return &map->slots[i];
}

static void grow(struct map *map)
{
	struct map old = *map;

	map->capacity = MAX(old.capacity * 2, 16);
	map->slots = xcalloc(map->capacity, sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].id)
			*find(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

uint32_t map_get(const struct map *map, uint64_t key)
{
	return map->count ? find(map, key)->id : 0;
}

void map_set(struct map *map, uint64_t key, uint32_t id)
{
	struct map_slot *slot;

	if (map->count >= map->capacity / 2)
		grow(map);
	slot = find(map, key);
	map->count += !slot->id;
	*slot = (struct map_slot){ key, id };
}

void map_remove(struct map *map, uint64_t key)
{
	size_t mask = map->capacity - 1, hole;

	if (!map_get(map, key))
		return;
	/* Keys that probed past the hole move back into it, so that they can still be found. */
	hole = find(map, key) - map->slots;
	for (size_t i = (hole + 1) & mask; map->slots[i].id; i = (i + 1) & mask) {
		if (((i - home(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
			map->slots[hole] = map->slots[i];
			hole = i;
		}
	}
	map->slots[hole].id = 0;
	map->count--;
}

void map_free(struct map *map)
{
	free(map->slots);
	*map = (struct map){ 0 };
}

static uint64_t fold_product(uint64_t a, uint64_t b)
{
	unsigned __int128 product = (unsigned __int128)a * b;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t load(const unsigned char *bytes, size_t size)
{
	uint64_t word = 0;

	memcpy(&word, bytes, size);
	return word;
}

static uint64_t step(uint64_t hash, const unsigned char *bytes)
{
	return fold_product(load(bytes, 8) ^ GOLDEN_RATIO, load(bytes + 8, 8) ^ hash);
}

/* Sixteen bytes a step. The last step's loads may overlap, so none goes byte by byte. */
uint64_t hash_bytes(uint64_t seed, const void *data, size_t length)
{
	uint64_t hash = fold_product(seed ^ ROOT_OF_TWO, length ^ GOLDEN_RATIO), a = 0, b = 0;
	const unsigned char *bytes = data;

	/* Two chains of products run side by side. */
	if (length > LONG_DATA) {
		uint64_t other = ~hash;

		for (; length > 32; bytes += 32, length -= 32) {
			hash = step(hash, bytes);
			other = step(other, bytes + 16);
		}
		hash = fold_product(hash, ROOT_OF_TWO) ^ other;
	}
	for (; length > 16; bytes += 16, length -= 16)
		hash = step(hash, bytes);
	if (length >= 8) {
		a = load(bytes, 8);
		b = load(bytes + length - 8, 8);
	} else if (length >= 4) {
		a = load(bytes, 4);
		b = load(bytes + length - 4, 4);
	} else if (length) {
		a = bytes[0] | bytes[length / 2] << 8 | bytes[length - 1] << 16;
	}
	return fold_product(fold_product(a ^ GOLDEN_RATIO, b ^ hash), ROOT_OF_TWO);
}
