/* SPDX-License-Identifier: GPL-2.0 */
/* Browses one input on a terminal: its calls, its flame graph and its functions. */
#ifndef VIEWS_TUI_BROWSER_H
#define VIEWS_TUI_BROWSER_H

#include "views/tui/rows.h"

struct browser_options {
	const char *name; /* of the input */
	const char *hidden; /* what views/hide.h says of it, or "" */
	bool color;
};

/* A sink that fills in both. */
struct sink *browser_sink_new(struct rows *rows, struct merged_tree *tree);

/* Until the user quits. The merged tree must be finished. Returns 0 or -1. */
int browser_run(struct rows *rows, const struct merged_tree *tree,
		const struct browser_options *options);

#endif
