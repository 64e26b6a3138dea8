// SPDX-License-Identifier: GPL-2.0
/* Walks from a set of nodes of a merged tree to their callees or callers, grouped by function. */
#include "model/branch.h"

#include <string.h>

void branch_add(struct branch *branch, const struct merged_tree *tree, struct branch_part part)
{
	array_push(&branch->parts, part);
	branch->weight += part.weight;
	branch->calls += part.calls;
	branch->self += tree->nodes.items[part.node].self;
}

static void sort_in(branch_array *forks, struct map *by_function, const struct merged_tree *tree,
		    struct branch_part part)
{
	uint32_t function = merged_tree_identity(tree, &tree->nodes.items[part.node]);
	uint32_t place = map_get(by_function, function);

	if (!place) {
		array_push(forks, (struct branch){ 0 });
		map_set(by_function, function, place = forks->count);
	}
	branch_add(&forks->items[place - 1], tree, part);
}

static int compare_branches(const void *left, const void *right, void *tree)
{
	const struct branch *a = left, *b = right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return strcmp(merged_tree_label(tree, branch_node(a)),
		      merged_tree_label(tree, branch_node(b)));
}

void branch_fork(const struct branch *branch, const struct merged_tree *tree, bool to_callers,
		 branch_array *forks)
{
	const struct merged_node *nodes = tree->nodes.items;
	struct map by_function = { 0 };
	size_t first = forks->count;

	for (size_t i = 0; i < branch->parts.count; i++) {
		struct branch_part part = branch->parts.items[i];
		uint32_t id = to_callers ? 0 : nodes[part.node].first_child;

		for (; id; id = nodes[id].next_sibling)
			sort_in(forks, &by_function, tree,
				(struct branch_part){ nodes[id].total, nodes[id].calls, id });
		part.node = nodes[part.node].parent;
		if (to_callers && nodes[part.node].kind < FRAME_GROUP)
			sort_in(forks, &by_function, tree, part);
	}
	if (forks->count > first)
		qsort_r(forks->items + first, forks->count - first, sizeof(*forks->items),
			compare_branches, (void *)tree);
	map_free(&by_function);
}
