/* SPDX-License-Identifier: GPL-2.0 */
/* A hash map from 64-bit keys to ids other than 0. A zeroed one is empty. */
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct map_slot {
	uint64_t key;
	uint32_t id;
};

struct map {
	struct map_slot *slots;
	size_t capacity;
	size_t count;
};

/* 0 if the key is absent. */
uint32_t map_get(const struct map *map, uint64_t key);
void map_set(struct map *map, uint64_t key, uint32_t id);
void map_remove(struct map *map, uint64_t key);
void map_free(struct map *map);

/* Start with any seed, and pass the result on to hash more. */
uint64_t hash_bytes(uint64_t seed, const void *data, size_t length);

static inline uint64_t hash_string(uint64_t seed, const char *text)
{
	return hash_bytes(seed, text, strlen(text));
}

#endif
