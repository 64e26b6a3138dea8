/* SPDX-License-Identifier: GPL-2.0 */
/* Prints how two merged trees differ: a table of functions, and the paths that only one has. */
#ifndef VIEWS_DIFF_DIFF_H
#define VIEWS_DIFF_DIFF_H

#include "base/output.h"
#include "model/merged_tree.h"

/* The tree must be finished. Changes under `limit` percent of the larger total are left out. */
void diff_print(const struct merged_tree *tree, const char *countname, double limit,
		struct output *output);

#endif
