/* SPDX-License-Identifier: GPL-2.0 */
/* Collapses each interrupt that strikes a graph into one line, but for the targets in it. */
#ifndef VIEWS_TREE_INTERRUPTS_H
#define VIEWS_TREE_INTERRUPTS_H

#include "views/pattern.h"
#include "views/tree/open_tree.h"

/* A zeroed one collapses nothing. */
struct interrupts {
	char *words; /* that the targets point into */
	pattern_array targets;
	ARRAY(uint8_t)
	verdicts; /* by function: 0 until it is looked up, then 1 + whether it is one */
	uint64_t calls; /* how many have been collapsed */
};

void interrupts_init(struct interrupts *interrupts, const struct run *run);
void interrupts_free(struct interrupts *interrupts);

/* These return false for a call that has lines of its own, and then do nothing. */
bool interrupts_enter(struct interrupts *interrupts, struct open_tree *open_tree,
		      const struct catalog *catalog, const struct lane *lane, struct call *call);
bool interrupts_leave(struct open_tree *open_tree, const struct catalog *catalog,
		      const struct lane *lane, struct call *call);

#endif
