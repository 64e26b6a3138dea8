/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Caches the results of parsing pieces of text, in bounded memory.
 *
 * Stacks repeat, and a frame is mostly followed by the frame that followed it last time. So each
 * entry links to that one: the reader compares the input with it, and if they agree it needs
 * neither to look for the piece's end nor to hash it.
 */
#ifndef IMPORT_TEXT_PARSE_CACHE_H
#define IMPORT_TEXT_PARSE_CACHE_H

#include "import/text/span.h"

struct cache_entry {
	struct cache_entry *next; /* for the reader to keep up */
	uint32_t length;
	uint32_t size;
	char data[]; /* `size` bytes of meaning, then `length` of text */
};

/* A zeroed one is empty. */
struct parse_cache {
	char *entries;
	size_t used;
	uint32_t *slots; /* where an entry is, under some bits of its hash; 0 if free */
	size_t mask;
	size_t count;
};

struct cache_entry *parse_cache_find(const struct parse_cache *cache, struct span text);

/* NULL if there is no room. */
struct cache_entry *parse_cache_add(struct parse_cache *cache, struct span text,
				    const void *meaning, size_t size);

/* If little room is left, forgets every entry. */
void parse_cache_tidy(struct parse_cache *cache);
void parse_cache_free(struct parse_cache *cache);

/* Whether `input` starts with the entry's text and then the separator. */
static inline bool cache_entry_leads(const struct cache_entry *entry, struct span input,
				     char separator)
{
	return entry && entry->length < span_length(input) &&
	       input.start[entry->length] == separator &&
	       !memcmp(entry->data + entry->size, input.start, entry->length);
}

#endif
