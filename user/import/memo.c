// SPDX-License-Identifier: GPL-2.0
/* Remembers what pieces of text were found to mean, in bounded memory. */
#include "import/memo.h"

#include <stdlib.h>

#include "base/alloc.h"

#define CAPACITY (16 << 20)
#define LITTLE_ROOM (CAPACITY / 16)

static uint64_t hash_span(struct span text)
{
	return hash_bytes(0, text.start, span_length(text));
}

struct note *memo_find(const struct memo *memo, struct span text)
{
	uint32_t place = map_get(&memo->by_hash, hash_span(text));
	struct note *note;

	if (!place)
		return NULL;
	note = (struct note *)(memo->notes + place - 1);
	if (note->length != span_length(text) ||
	    memcmp(note->data + note->size, text.start, note->length))
		return NULL;
	return note;
}

struct note *memo_add(struct memo *memo, struct span text, const void *meaning, size_t size)
{
	size_t needed = roundup(sizeof(struct note) + size + span_length(text), sizeof(void *));
	struct note *note;

	if (needed > CAPACITY - memo->used)
		return NULL;
	if (!memo->notes)
		memo->notes = xmalloc(CAPACITY);
	note = (struct note *)(memo->notes + memo->used);
	*note = (struct note){ .length = span_length(text), .size = size };
	if (size)
		memcpy(note->data, meaning, size);
	memcpy(note->data + size, text.start, note->length);
	map_set(&memo->by_hash, hash_span(text), memo->used + 1);
	memo->used += needed;
	return note;
}

bool memo_tidy(struct memo *memo)
{
	if (CAPACITY - memo->used >= LITTLE_ROOM)
		return false;
	memo->used = 0;
	map_free(&memo->by_hash);
	return true;
}

void memo_free(struct memo *memo)
{
	free(memo->notes);
	map_free(&memo->by_hash);
}
