/* SPDX-License-Identifier: GPL-2.0 */
/* Prints the lines of the call tree, with the headings and stacks that lead up to them. */
#ifndef VIEWS_TREE_TEXT_H
#define VIEWS_TREE_TEXT_H

#include "views/tree/columns.h"

/* Start with the first two. */
struct tree_printer {
	struct output *output;
	struct columns columns;
	bool started;
	struct line_position heading; /* whose the latest heading was */
	struct line_position latest; /* of the latest line */
	struct line_shape stacks[2]; /* the latest with frames: inside a tree, and outermost */
	uint64_t extra_lines; /* how many headings and frames it has printed */
};

/* `owner` is the position of the outermost call, for when the block does not begin with it. */
void tree_text_block(struct tree_printer *printer, const struct block *block,
		     struct line_position owner);

/* What is said of a call that ended so, or NULL. */
const char *tree_text_ending(enum outcome outcome);

/* The closing list of the calls that never returned. */
void tree_text_unreturned(struct tree_printer *printer, const struct call *calls, size_t count,
			  uint64_t unlisted);

/* The closing line about the calls of collapsed interrupts. */
void tree_text_collapsed(struct tree_printer *printer, uint64_t calls);

#endif
