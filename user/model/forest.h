/* SPDX-License-Identifier: GPL-2.0 */
/* Every call of a run in memory, as trees, for views that must look ahead and back. */
#ifndef MODEL_FOREST_H
#define MODEL_FOREST_H

#include "base/arena.h"
#include "model/call.h"

/* A run with more, or deeper ones, is refused. So walks may recurse. */
#define FOREST_MAX_CALLS 4000000
#define FOREST_MAX_DEPTH 1024

struct call_node {
	struct call_node *first; /* of its callees, interrupts and sleeps, in order of time */
	struct call_node *last;
	struct call_node *next;
	const struct func *func; /* NULL for a sleep */
	const struct stack *stack; /* or NULL */
	const struct task *task;
	struct values entry_values; /* with late readings in place of faults */
	struct values return_values;
	uint64_t start;
	uint64_t duration;
	uint8_t context;
	uint8_t outcome;
	bool taken; /* for the view */
};

/* Start with a zeroed one. It outlives its source. */
struct forest {
	struct call_node root; /* its callees are the outermost calls of all tasks */
	struct catalog *catalog; /* of the stacks' frames */
	struct run run; /* only `kernel`, `upstream`, `arch`, `command` and `lost` */
	uint64_t calls;
	bool sampled;
	struct arena arena;
};

struct sink *forest_sink_new(struct forest *forest);
void forest_free(struct forest *forest);

#endif
