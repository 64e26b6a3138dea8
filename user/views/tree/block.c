// SPDX-License-Identifier: GPL-2.0
/* Lines of the call tree that are not printed yet, and the folding of those that repeat. */
#include "views/tree/block.h"

/* A call's lines, and the text that they point into. */
struct unit {
	struct line *lines;
	const char *text;
};

static bool slices_equal(const char *a_text, struct text_slice a, const char *b_text,
			 struct text_slice b)
{
	return a.length == b.length &&
	       (!a.length || !memcmp(a_text + a.start, b_text + b.start, a.length));
}

static bool units_equal(struct unit left, struct unit right, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct line *a = &left.lines[i], *b = &right.lines[i];
		bool own = !i || i == count - 1;

		if (memcmp(&a->shape, &b->shape, sizeof(a->shape)) ||
		    a->shape.kind == LINE_HANDOFF || (!own && a->repeats != b->repeats) ||
		    !slices_equal(left.text, a->text, right.text, b->text) ||
		    a->origin != b->origin ||
		    !slices_equal(left.text, a->call_site, right.text, b->call_site) ||
		    !slices_equal(left.text, a->result, right.text, b->result))
			return false;
	}
	return true;
}

static bool fold(struct unit into, struct unit from, size_t count)
{
	if (!units_equal(into, from, count))
		return false;
	for (size_t i = 0; i < count; i++) {
		struct line *sum = &into.lines[i];
		const struct line *line = &from.lines[i];

		sum->duration += line->duration;
		sum->self += line->self;
		sum->offcpu += line->offcpu;
		sum->longest = MAX(sum->longest, line->longest);
		if (!i || i == count - 1)
			sum->repeats += line->repeats;
	}
	return true;
}

/* A late reading moves a line's text to the end, so the first line need not have the first text. */
static size_t text_start(const struct block *block, size_t first)
{
	size_t start = block->text.length;

	for (size_t i = first; i < block->lines.count; i++)
		start = MIN(start, block->lines.items[i].text.start);
	return start;
}

bool block_fold(struct block *block, size_t first)
{
	size_t count = block->lines.count - first;
	struct line *lines = block->lines.items + first;

	if (count > first || !fold((struct unit){ lines - count, block->text.data },
				   (struct unit){ lines, block->text.data }, count))
		return false;
	block->text.length = text_start(block, first);
	block->lines.count = first;
	return true;
}

bool block_absorb(struct block *block, const struct block *from)
{
	return block->lines.count == from->lines.count &&
	       fold((struct unit){ block->lines.items, block->text.data },
		    (struct unit){ from->lines.items, from->text.data }, from->lines.count);
}

void block_clear(struct block *block)
{
	block->lines.count = 0;
	block->text.length = 0;
}

void block_free(struct block *block)
{
	array_free(&block->lines);
	buffer_free(&block->text);
}
