/* SPDX-License-Identifier: GPL-2.0 */
/* Lines of the call tree that are not printed yet, and the folding of those that repeat. */
#ifndef VIEWS_TREE_BLOCK_H
#define VIEWS_TREE_BLOCK_H

#include "base/array.h"
#include "model/call.h"

enum line_kind {
	LINE_OPEN, /* f() { */
	LINE_CLOSE,
	LINE_LEAF, /* f(); */
	LINE_OFFCPU,
	LINE_INTERRUPT, /* all of one that is collapsed */
	LINE_SAMPLE,
	LINE_NOTE,
	LINE_LINK, /* words about a hand-off */
	LINE_HANDOFF, /* stands for its graft until it is printed */
};

/* Part of a block's text. */
struct text_slice {
	uint32_t start;
	uint32_t length;
};

#define MARKS 4
#define DEEPEST_LEVEL 60000

/* Where a line stands. Marks run down the side of an interrupt's lines. */
struct line_position {
	uint32_t task;
	uint16_t level;
	uint16_t marks[MARKS]; /* outermost first: one more than the level of each, or 0 */
	uint16_t context;
};

static inline struct line_position position_deeper(struct line_position position, uint16_t levels)
{
	position.level = MIN(position.level + levels, DEEPEST_LEVEL);
	return position;
}

/* What must be equal, besides the text, for lines to fold. It has no padding. */
struct line_shape {
	struct line_position position;
	uint32_t func;
	uint32_t stack;
	uint32_t frames; /* how many of the stack's nearest to show */
	uint8_t kind;
	union {
		uint8_t outcome; /* of a call */
		uint8_t offcpu_kind; /* of a time off the CPU */
		uint8_t decimals; /* of a sample's weight */
	};
	bool outermost;
	bool interrupts; /* an interrupt begins with this call */
};

struct line {
	struct line_shape shape;
	uint32_t cpu;
	bool origin; /* of an error */
	struct text_slice text; /* arguments; all of a note */
	struct text_slice result;
	struct text_slice call_site;
	uint64_t repeats;
	uint64_t time; /* of the first of them */
	union {
		uint64_t longest;
		struct graft *graft;
	};
	uint64_t duration; /* these three are of them all; a sample has its weight here */
	uint64_t self;
	uint64_t offcpu;
};

/* A zeroed one is empty. */
struct block {
	ARRAY(struct line) lines;
	struct buffer text;
	bool has_grafts;
	size_t settled; /* how many lines are known to wait for no graft */
};

static inline size_t block_size(const struct block *block)
{
	return block->lines.count * sizeof(struct line) + block->text.length;
}

static inline size_t block_footprint(const struct block *block)
{
	return sizeof(*block) + block->lines.capacity * sizeof(struct line) + block->text.capacity;
}

/* Leaves it empty. */
static inline struct block block_take(struct block *block)
{
	struct block taken = *block;

	*block = (struct block){ 0 };
	return taken;
}

/* The text added since the block's had this length. */
static inline struct text_slice block_slice(const struct block *block, size_t start)
{
	return (struct text_slice){ start, block->text.length - start };
}

/* Adds the lines from `first` on, one whole call, to those just before them if they are equal. */
bool block_fold(struct block *block, size_t first);

/* Likewise for two blocks that hold one whole call each. `from` stays as it is. */
bool block_absorb(struct block *block, const struct block *from);

void block_clear(struct block *block);
void block_free(struct block *block);

#endif
