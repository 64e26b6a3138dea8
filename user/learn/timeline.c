// SPDX-License-Identifier: GPL-2.0
/* Puts the lines of a scene's trees in one order of time, and trees that overlap side by side. */
#include "learn/timeline.h"

#include "base/alloc.h"

static void measure(struct scene_tree *tree)
{
	tree->start = UINT64_MAX;
	for (size_t i = 0; i < tree->rows.count; i++) {
		const struct call_node *call_node = tree->rows.items[i].call_node;

		tree->start = MIN(tree->start, call_node->start);
		tree->end = MAX(tree->end, call_node->start + (call_node->duration ?: 1));
	}
}

static int compare_starts(const void *left, const void *right)
{
	const struct scene_tree *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static bool collides(const struct timeline *timeline, const struct scene_tree *tree)
{
	for (const struct scene_tree *other = timeline->trees.items; other < tree; other++)
		if (other->column == tree->column && other->start < tree->end &&
		    tree->start < other->end)
			return true;
	return false;
}

static void merge(struct timeline *timeline)
{
	size_t *done = xcalloc(timeline->trees.count + 1, sizeof(*done));

	for (;;) {
		struct timeline_line next = { 0 };

		for (size_t i = 0; i < timeline->trees.count; i++) {
			const struct scene_tree *tree = &timeline->trees.items[i];

			if (done[i] < tree->rows.count &&
			    (!next.row || tree->rows.items[done[i]].call_node->start <
						  next.row->call_node->start))
				next = (struct timeline_line){ tree, &tree->rows.items[done[i]] };
		}
		if (!next.row)
			break;
		array_push(&timeline->lines, next);
		done[next.tree - timeline->trees.items]++;
	}
	free(done);
}

void timeline_arrange(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->trees.count; i++)
		measure(&timeline->trees.items[i]);
	/* The scene's first call stays in the first column. */
	if (timeline->trees.count)
		qsort(timeline->trees.items + 1, timeline->trees.count - 1,
		      sizeof(*timeline->trees.items), compare_starts);
	timeline->start = UINT64_MAX;
	for (size_t i = 0; i < timeline->trees.count; i++) {
		struct scene_tree *tree = &timeline->trees.items[i];

		if (!tree->rows.count)
			continue;
		while (collides(timeline, tree))
			tree->column++;
		timeline->columns = MAX(timeline->columns, tree->column + 1);
		timeline->start = MIN(timeline->start, tree->start);
		timeline->end = MAX(timeline->end, tree->end);
	}
	merge(timeline);
}

void timeline_free(struct timeline *timeline)
{
	for (size_t i = 0; i < timeline->trees.count; i++)
		row_array_free(&timeline->trees.items[i].rows);
	array_free(&timeline->trees);
	array_free(&timeline->lines);
}

const struct timeline_line *timeline_above(const struct timeline *timeline, size_t index,
					   unsigned int column, unsigned int columns)
{
	while (index--)
		if (tree_column(timeline->lines.items[index].tree, columns) == column)
			return &timeline->lines.items[index];
	return NULL;
}

bool line_goes_on(const struct timeline_line *line, unsigned int depth)
{
	const struct walkthrough_row *row = line->row;

	while (row++ < array_last(&line->tree->rows))
		if (row->depth <= depth)
			return row->depth == depth;
	return false;
}
