/* SPDX-License-Identifier: GPL-2.0 */
/* A differential merged tree as text: a table of functions, and the paths that only one side has. */
#ifndef VIEWS_DIFF_DIFF_H
#define VIEWS_DIFF_DIFF_H

#include "base/output.h"
#include "model/merged_tree.h"

/* The merged tree must be finished. Changes under `limit` percent of the larger total are left out. */
void diff_print(const struct merged_tree *tree, const char *countname, double limit,
		struct output *output);

#endif
