/* SPDX-License-Identifier: GPL-2.0 */
/* Walks from a set of nodes of a merged tree to their callees or callers, grouped by function. */
#ifndef MODEL_BRANCH_H
#define MODEL_BRANCH_H

#include "model/merged_tree.h"

struct branch_part {
	uint64_t weight;
	uint64_t calls;
	uint32_t node;
};

/* Nodes of one function. Towards callers, a part keeps the weight and calls that it set out with. */
struct branch {
	ARRAY(struct branch_part) parts;
	uint64_t weight;
	uint64_t self;
	uint64_t calls;
};

typedef ARRAY(struct branch) branch_array;

void branch_add(struct branch *branch, const struct merged_tree *tree, struct branch_part part);

/* Appends the branches that it forks into, heaviest first. Callers end before the command. */
void branch_fork(const struct branch *branch, const struct merged_tree *tree, bool to_callers,
		 branch_array *forks);

static inline uint32_t branch_node(const struct branch *branch)
{
	return branch->parts.items[0].node;
}

#endif
