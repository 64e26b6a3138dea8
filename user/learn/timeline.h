/* SPDX-License-Identifier: GPL-2.0 */
/* Puts the lines of a scene's trees in one order of time, and trees that overlap side by side. */
#ifndef LEARN_TIMELINE_H
#define LEARN_TIMELINE_H

#include "learn/handoffs.h"
#include "learn/rows.h"

/* The lines of one task or interrupt: an outermost call of the scene, or a piece of work. */
struct scene_tree {
	row_array rows;
	const struct handoff_node *handoff; /* or NULL */
	uint64_t start;
	uint64_t end;
	unsigned int column;
};

struct timeline_line {
	const struct scene_tree *tree;
	struct walkthrough_row *row;
};

struct timeline {
	ARRAY(struct scene_tree) trees; /* some may be empty */
	ARRAY(struct timeline_line) lines; /* none if the scene did not happen */
	uint64_t start;
	uint64_t end;
	unsigned int columns;
};

/* Fills in all the rest from the trees' rows. */
void timeline_arrange(struct timeline *timeline);
void timeline_free(struct timeline *timeline);

/* Where there is room for fewer columns than a timeline has, the last takes the rest. */
static inline unsigned int tree_column(const struct scene_tree *tree, unsigned int columns)
{
	return MIN(tree->column, columns - 1);
}

/* The nearest line above line @index in that column, or NULL. */
const struct timeline_line *timeline_above(const struct timeline *timeline, size_t index,
					   unsigned int column, unsigned int columns);

/* Whether a later line of the same tree, before any that is less deep, has this depth. */
bool line_goes_on(const struct timeline_line *line, unsigned int depth);

#endif
