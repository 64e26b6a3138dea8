/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Makes up the opening lines for a function_graph trace that has only closing lines.
 *
 * With tracing_thresh, the tracer prints only the closing lines of slow calls, so callees come
 * before their callers. These keep a thread's closing lines, and give them back with their opening
 * lines.
 */
#ifndef IMPORT_GRAPH_CLOSINGS_H
#define IMPORT_GRAPH_CLOSINGS_H

#include "import/graph_line.h"

struct graph_closing {
	uint64_t time;
	uint64_t duration;
	size_t name; /* where it is in `texts`; the result follows it */
	uint32_t name_length;
	uint32_t result_length;
	uint32_t cpu;
	uint32_t indent;
	size_t first; /* the index of its first descendant, or its own */
	/* The calls whose `first` is one index open there, outermost first. These link them. */
	size_t outermost;
	size_t inner;
	uint8_t context;
	bool timed;
};

/* A zeroed one is empty. */
struct graph_closings {
	ARRAY(struct graph_closing) lines;
	struct buffer texts;
	size_t closed; /* how many have been given back */
};

void graph_closings_add(struct graph_closings *closings, const struct graph_line *line);

/* The next entry or return. False after the last, and then all are forgotten. */
bool graph_closings_next(struct graph_closings *closings, struct graph_line *line);

void graph_closings_free(struct graph_closings *closings);

#endif
