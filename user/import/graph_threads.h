/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Works out which thread each line of function_graph's text belongs to.
 *
 * By default tracefs names tasks only where a CPU's lines pass from one to another, so a CPU's
 * first task is nameless until then.
 */
#ifndef IMPORT_GRAPH_THREADS_H
#define IMPORT_GRAPH_THREADS_H

#include "base/map.h"
#include "import/graph_closings.h"

/* What a function's name tells. */
enum role {
	ROLE_NONE,
	ROLE_HARDIRQ,
	ROLE_SOFTIRQ,
	ROLE_SLEEP, /* it gives up the CPU */
	ROLE_PREEMPT, /* it takes the CPU away */
	ROLE_RESUME, /* the first to run once the task is back */
	ROLE_DEATH,
};

struct graph_call {
	uint64_t start;
	uint64_t early; /* the time of calls that were printed before it, yet as its callees */
	uint64_t inner; /* that of its other callees */
	uint32_t func;
	uint32_t indent;
	uint16_t depth; /* in its lane */
	uint8_t context;
	uint8_t role;
	bool rested; /* a time off the CPU has been placed in it */
};

struct graph_thread {
	ARRAY(struct graph_call) open; /* of all lanes, outermost first */
	uint16_t depths[CONTEXTS]; /* how many of those each lane has */
	uint16_t told[CONTEXTS]; /* how many the sink believes: it learns of lost returns later */
	struct graph_closings closings;
	uint64_t orphans; /* the time of the latest calls whose caller is not open */
	uint32_t orphans_indent;
	uint64_t clock; /* the time of its latest event */
	uint32_t task; /* in the catalog */
	uint32_t key;
	uint32_t cpu;
	enum graph_kind left_by; /* GRAPH_OTHER while it is on a CPU */
	bool named;
	bool interrupted; /* its next entry is an interrupt's */
};

struct graph_cpu {
	struct graph_thread *thread;
	uint64_t clock;
};

/* Start with { .reading = ... }. */
struct graph_threads {
	struct reading *reading;
	ARRAY(struct graph_thread *) all; /* by key, from 1 */
	ARRAY(struct graph_cpu) cpus;
	struct map by_pid;
};

/* Looks ahead for the names of the CPUs' first tasks. */
void graph_threads_survey(struct graph_threads *threads);

/* Puts the line's task on its CPU, and returns it. The one that it displaces becomes absent. */
struct graph_thread *graph_threads_enter(struct graph_threads *threads,
					 const struct graph_line *line);

/* For a nameless thread with no calls: takes over the calls of the one on `cpu`. */
struct graph_thread *graph_threads_adopt(struct graph_threads *threads, struct graph_thread *thread,
					 uint32_t cpu);

void graph_threads_free(struct graph_threads *threads);

#endif
