/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Remembers what pieces of text were found to mean, in bounded memory.
 *
 * Stacks repeat, and a frame is mostly followed by the frame that followed it last time. So each
 * note links to that one: the reader compares the input with it, and if they agree it needs
 * neither to look for the piece's end nor to hash it.
 */
#ifndef IMPORT_TEXT_MEMO_H
#define IMPORT_TEXT_MEMO_H

#include "import/text/span.h"

struct note {
	struct note *next; /* for the reader to keep up */
	uint32_t length;
	uint32_t size;
	char data[]; /* `size` bytes of meaning, then `length` of text */
};

/* A zeroed one is empty. */
struct memo {
	char *notes;
	size_t used;
	uint32_t *slots; /* where a note is, under some bits of its hash; 0 if free */
	size_t mask;
	size_t count;
};

struct note *memo_find(const struct memo *memo, struct span text);

/* NULL if there is no room. */
struct note *memo_add(struct memo *memo, struct span text, const void *meaning, size_t size);

/* If little room is left, forgets every note. */
void memo_tidy(struct memo *memo);
void memo_free(struct memo *memo);

/* Whether `input` starts with the note's text and then the separator. */
static inline bool note_leads(const struct note *note, struct span input, char separator)
{
	return note && note->length < span_length(input) &&
	       input.start[note->length] == separator &&
	       !memcmp(note->data + note->size, input.start, note->length);
}

#endif
