/* SPDX-License-Identifier: GPL-2.0 */
/* A call graph for Graphviz: a box for each function, and an arrow from each of its callers. */
#ifndef VIEWS_EXPORT_DOT_H
#define VIEWS_EXPORT_DOT_H

#include "base/output.h"
#include "model/merged_tree.h"

#define DOT_PERCENT_LIMIT 0.5

/* Functions with less than `percent_limit` of the whole are left out. */
void dot_print(const struct merged_tree *tree, double percent_limit, struct output *output);

#endif
