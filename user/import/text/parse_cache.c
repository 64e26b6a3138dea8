// SPDX-License-Identifier: GPL-2.0
/*
 * Caches the results of parsing pieces of text, in bounded memory.
 *
 * Misses of the CPU's cache are most of a look-up's cost, so the table is a quarter of a struct
 * map's size and the entries are in huge pages.
 */
#include "import/text/parse_cache.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/map.h"
#include "base/message.h"

#define PLACE_BITS 21
#define PLACE_MASK ((1U << PLACE_BITS) - 1)
#define ALIGNMENT 8
#define CAPACITY ((size_t)ALIGNMENT << PLACE_BITS)
#define LITTLE_ROOM (CAPACITY / 16)
#define FIRST_SLOTS 1024

static uint64_t hash_span(struct span text)
{
	return hash_bytes(0, text.start, span_length(text));
}

static uint32_t tag_of(uint64_t hash)
{
	return hash >> 32 & ~PLACE_MASK;
}

static struct cache_entry *note_in(const struct parse_cache *cache, uint32_t slot)
{
	return (struct cache_entry *)(cache->entries + (size_t)(slot & PLACE_MASK) * ALIGNMENT);
}

static struct span text_of(const struct cache_entry *entry)
{
	return (struct span){ entry->data + entry->size,
			      entry->data + entry->size + entry->length };
}

static size_t room_for(size_t size, size_t length)
{
	return roundup(sizeof(struct cache_entry) + size + length, ALIGNMENT);
}

struct cache_entry *parse_cache_find(const struct parse_cache *cache, struct span text)
{
	uint64_t hash = hash_span(text);
	uint32_t slot;

	for (size_t i = hash; cache->count && (slot = cache->slots[i & cache->mask]); i++)
		if ((slot & ~PLACE_MASK) == tag_of(hash) &&
		    span_equal(text_of(note_in(cache, slot)), text))
			return note_in(cache, slot);
	return NULL;
}

static void enter(struct parse_cache *cache, const struct cache_entry *entry)
{
	uint64_t hash = hash_span(text_of(entry)), i = hash;

	while (cache->slots[i & cache->mask])
		i++;
	cache->slots[i & cache->mask] = tag_of(hash) | ((char *)entry - cache->entries) / ALIGNMENT;
}

static void grow(struct parse_cache *cache)
{
	cache->mask = MAX(2 * cache->mask + 1, FIRST_SLOTS - 1);
	free(cache->slots);
	cache->slots = xcalloc(cache->mask + 1, sizeof(*cache->slots));
	for (size_t at = ALIGNMENT; at < cache->used;) {
		const struct cache_entry *entry = (struct cache_entry *)(cache->entries + at);

		enter(cache, entry);
		at += room_for(entry->size, entry->length);
	}
}

/* The first pages stay small, for small files. */
static void allocate(struct parse_cache *cache)
{
	cache->entries =
		mmap(NULL, CAPACITY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (cache->entries == MAP_FAILED)
		die("out of memory");
	madvise(cache->entries + HUGE_PAGE, CAPACITY - HUGE_PAGE, MADV_HUGEPAGE);
	cache->used = ALIGNMENT;
}

struct cache_entry *parse_cache_add(struct parse_cache *cache, struct span text,
				    const void *meaning, size_t size)
{
	size_t needed = room_for(size, span_length(text));
	struct cache_entry *entry;

	if (!cache->entries)
		allocate(cache);
	if (needed > CAPACITY - cache->used)
		return NULL;
	if (cache->count++ >= cache->mask / 2)
		grow(cache);
	entry = (struct cache_entry *)(cache->entries + cache->used);
	*entry = (struct cache_entry){ .length = span_length(text), .size = size };
	memcpy(entry->data, meaning, size);
	memcpy(entry->data + size, text.start, entry->length);
	cache->used += needed;
	enter(cache, entry);
	return entry;
}

void parse_cache_tidy(struct parse_cache *cache)
{
	if (CAPACITY - cache->used >= LITTLE_ROOM)
		return;
	cache->used = ALIGNMENT;
	cache->count = 0;
	memset(cache->slots, 0, (cache->mask + 1) * sizeof(*cache->slots));
}

void parse_cache_free(struct parse_cache *cache)
{
	if (cache->entries)
		munmap(cache->entries, CAPACITY);
	free(cache->slots);
}
