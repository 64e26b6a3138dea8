/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The lines of the function_graph tracer, from tracefs, where every column is optional,
 *
 *	TIME | CPU) COMM-PID | FLAGS | DURATION |  vfs_read() {
 *
 * and from `trace-cmd report`:
 *
 *	COMM-PID [CPU] FLAGS TIME: funcgraph_entry: DURATION |  vfs_read() {
 */
#ifndef IMPORT_GRAPH_LINE_H
#define IMPORT_GRAPH_LINE_H

#include "import/importer.h"

#define GRAPH_CPU_LIMIT 65536

enum graph_kind {
	GRAPH_OTHER, /* a comment, a rule, or another event */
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
	struct span arguments;
	struct span result;
	uint64_t time;
	uint64_t duration;
	uint64_t lost; /* 0 if the number is unknown */
	uint32_t cpu;
	uint32_t indent;
	enum context context; /* as far as the flags tell */
	bool timed;
	bool has_duration;
};

/* False if it is no such line. */
bool graph_parse(struct span text, struct graph_line *line);

#endif
