/* SPDX-License-Identifier: GPL-2.0 */
/* Prints a merged tree as text: the whole tree, or a table of functions with a graph under each. */
#ifndef VIEWS_REPORT_REPORT_H
#define VIEWS_REPORT_REPORT_H

#include "base/output.h"
#include "model/merged_tree.h"

enum report_order {
	REPORT_TOP_DOWN,
	REPORT_BOTTOM_UP,
	REPORT_FLAT,
};

enum report_sort {
	SORT_USUAL, /* by self from the bottom up, else by children */
	SORT_CHILDREN,
	SORT_SELF,
	SORT_COUNT,
};

struct percent_limit {
	double percent;
	bool given;
};

/* A zeroed one is the default. */
struct report_options {
	enum report_order order;
	enum report_sort sort;
	struct percent_limit limit;
	bool call_graph; /* perf's layout */
};

/* The merged tree must be finished. */
void report_print(const struct merged_tree *tree, const struct report_options *options,
		  struct output *output);

#endif
