// SPDX-License-Identifier: GPL-2.0
/*
 * Remembers what pieces of text were found to mean, in bounded memory. Cache misses are most of a
 * look-up's cost, so the table is a quarter of a struct map's size and the notes are in huge pages.
 */
#include "import/text/memo.h"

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

static struct note *note_in(const struct memo *memo, uint32_t slot)
{
	return (struct note *)(memo->notes + (size_t)(slot & PLACE_MASK) * ALIGNMENT);
}

static struct span text_of(const struct note *note)
{
	return (struct span){ note->data + note->size, note->data + note->size + note->length };
}

static size_t room_for(size_t size, size_t length)
{
	return roundup(sizeof(struct note) + size + length, ALIGNMENT);
}

struct note *memo_find(const struct memo *memo, struct span text)
{
	uint64_t hash = hash_span(text);
	uint32_t slot;

	for (size_t i = hash; memo->count && (slot = memo->slots[i & memo->mask]); i++)
		if ((slot & ~PLACE_MASK) == tag_of(hash) &&
		    span_equal(text_of(note_in(memo, slot)), text))
			return note_in(memo, slot);
	return NULL;
}

static void enter(struct memo *memo, const struct note *note)
{
	uint64_t hash = hash_span(text_of(note)), i = hash;

	while (memo->slots[i & memo->mask])
		i++;
	memo->slots[i & memo->mask] = tag_of(hash) | ((char *)note - memo->notes) / ALIGNMENT;
}

static void grow(struct memo *memo)
{
	memo->mask = MAX(2 * memo->mask + 1, FIRST_SLOTS - 1);
	free(memo->slots);
	memo->slots = xcalloc(memo->mask + 1, sizeof(*memo->slots));
	for (size_t at = ALIGNMENT; at < memo->used;) {
		const struct note *note = (struct note *)(memo->notes + at);

		enter(memo, note);
		at += room_for(note->size, note->length);
	}
}

/* The first pages stay small, for small files. */
static void allocate(struct memo *memo)
{
	memo->notes =
		mmap(NULL, CAPACITY, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memo->notes == MAP_FAILED)
		die("out of memory");
	madvise(memo->notes + HUGE_PAGE, CAPACITY - HUGE_PAGE, MADV_HUGEPAGE);
	memo->used = ALIGNMENT;
}

struct note *memo_add(struct memo *memo, struct span text, const void *meaning, size_t size)
{
	size_t needed = room_for(size, span_length(text));
	struct note *note;

	if (!memo->notes)
		allocate(memo);
	if (needed > CAPACITY - memo->used)
		return NULL;
	if (memo->count++ >= memo->mask / 2)
		grow(memo);
	note = (struct note *)(memo->notes + memo->used);
	*note = (struct note){ .length = span_length(text), .size = size };
	memcpy(note->data, meaning, size);
	memcpy(note->data + size, text.start, note->length);
	memo->used += needed;
	enter(memo, note);
	return note;
}

void memo_tidy(struct memo *memo)
{
	if (CAPACITY - memo->used >= LITTLE_ROOM)
		return;
	memo->used = ALIGNMENT;
	memo->count = 0;
	memset(memo->slots, 0, (memo->mask + 1) * sizeof(*memo->slots));
}

void memo_free(struct memo *memo)
{
	if (memo->notes)
		munmap(memo->notes, CAPACITY);
	free(memo->slots);
}
