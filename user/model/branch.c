// SPDX-License-Identifier: GPL-2.0
/* Follows many nodes of a profile at once. */
#include "model/branch.h"

#include <string.h>

void branch_add(struct branch *branch, const struct profile *profile, struct strand strand)
{
	array_push(&branch->strands, strand);
	branch->weight += strand.weight;
	branch->calls += strand.calls;
	branch->self += profile->nodes.items[strand.node].self;
}

static void sort_in(branch_array *forks, struct map *by_function, const struct profile *profile,
		    struct strand strand)
{
	uint32_t function = profile_identity(profile, &profile->nodes.items[strand.node]);
	uint32_t place = map_get(by_function, function);

	if (!place) {
		array_push(forks, (struct branch){ 0 });
		map_set(by_function, function, place = forks->count);
	}
	branch_add(&forks->items[place - 1], profile, strand);
}

static int compare_branches(const void *left, const void *right, void *profile)
{
	const struct branch *a = left, *b = right;

	if (a->weight != b->weight)
		return a->weight > b->weight ? -1 : 1;
	return strcmp(profile_label(profile, branch_node(a)),
		      profile_label(profile, branch_node(b)));
}

void branch_fork(const struct branch *branch, const struct profile *profile, bool to_callers,
		 branch_array *forks)
{
	const struct node *nodes = profile->nodes.items;
	struct map by_function = { 0 };
	size_t first = forks->count;

	for (size_t i = 0; i < branch->strands.count; i++) {
		struct strand strand = branch->strands.items[i];
		uint32_t id = to_callers ? 0 : nodes[strand.node].first_child;

		for (; id; id = nodes[id].next_sibling)
			sort_in(forks, &by_function, profile,
				(struct strand){ nodes[id].total, nodes[id].calls, id });
		strand.node = nodes[strand.node].parent;
		if (to_callers && nodes[strand.node].kind < FRAME_GROUP)
			sort_in(forks, &by_function, profile, strand);
	}
	if (forks->count > first)
		qsort_r(forks->items + first, forks->count - first, sizeof(*forks->items),
			compare_branches, (void *)profile);
	map_free(&by_function);
}
