/* SPDX-License-Identifier: GPL-2.0 */
/* Compares two call trees, to show where their paths diverge. */
#ifndef VIEWS_DIFF_PATHS_H
#define VIEWS_DIFF_PATHS_H

#include "base/output.h"
#include "views/diff/path_tree.h"

/* A line of the comparison. It has calls, or callers from a stack, on one side or on both. */
struct overlay {
	const struct path_node *path_nodes[2];
	const struct func *callers[2];
	uint32_t depth;
	bool opened; /* its callees have lines of their own */
};

typedef ARRAY(struct overlay) overlay_array;

/* With @full, calls that are alike or on one side only are opened to the bottom. */
void paths_compare(const struct path_tree path_trees[2], bool full, overlay_array *lines);

void paths_print(const struct path_tree path_trees[2], bool full, struct output *output);

#endif
