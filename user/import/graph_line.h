/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Parses a line of the function_graph tracer.
 *
 * Lines come from tracefs, where every column is optional,
 *
 *	TIME | CPU) COMM-PID | FLAGS | DURATION |  vfs_read() {
 *
 * and from `trace-cmd report`:
 *
 *	COMM-PID [CPU] FLAGS TIME: funcgraph_entry: DURATION |  vfs_read() {
 *
 * Among them may lie other events, which begin like the second, and the frames of their stacks.
 */
#ifndef IMPORT_GRAPH_LINE_H
#define IMPORT_GRAPH_LINE_H

#include "import/importer.h"

#define GRAPH_CPU_LIMIT 65536
#define GRAPH_INDENT 2 /* of each level, and of the outermost after a column */

enum graph_kind {
	GRAPH_OTHER, /* a rule or a heading, which holds no data */
	GRAPH_EVENT, /* of another kind than those below */
	GRAPH_FRAME, /* "=> vfs_read" */
	GRAPH_ENTRY,
	GRAPH_LEAF,
	GRAPH_RETURN,
	GRAPH_INTERRUPT, /* the next entry is an interrupt's */
	GRAPH_SWITCH, /* the CPU's lines were `previous`'s, and will be `task`'s */
	GRAPH_BLOCKED, /* sched_switch events */
	GRAPH_PREEMPTED,
	GRAPH_LOST,
};

struct graph_task {
	struct span comm;
	uint32_t pid;
	bool known;
};

struct graph_line {
	enum graph_kind kind;
	struct graph_task task;
	struct graph_task previous;
	struct span name; /* "ext4_bread [ext4]"; a return may lack it */
	struct span event; /* what follows an event's time, or a frame's arrow */
	struct span arguments;
	struct span result;
	uint64_t time;
	uint64_t duration;
	uint64_t lost; /* 0 if the number is unknown */
	uint32_t cpu;
	uint32_t tgid; /* 0 if it is not given */
	uint32_t indent;
	enum context context; /* as far as the flags tell */
	bool timed;
	bool has_duration;
	bool has_columns;
};

/* False if it is no such line. */
bool graph_parse(struct span text, struct graph_line *line);

static inline bool graph_is_call(const struct graph_line *line)
{
	return line->kind == GRAPH_ENTRY || line->kind == GRAPH_LEAF || line->kind == GRAPH_RETURN;
}

#endif
