/* SPDX-License-Identifier: GPL-2.0 */
/* The threads that have open calls, and how those calls nest. */
#ifndef MODEL_THREADS_H
#define MODEL_THREADS_H

#include "base/array.h"
#include "base/map.h"
#include "model/call.h"

struct lane {
	ARRAY(struct call) open; /* outermost first */
	void *view; /* for the view, which must clear it when the last open call leaves */
	struct thread *thread;
	uint64_t gaps; /* the pairing's, at the lane's latest event */
};

/* Kept only while it has open calls, so that memory does not grow with the run. */
struct thread {
	struct lane lanes[CONTEXTS];
	void *view; /* as a lane's */
	uint32_t open; /* calls in all lanes */
	bool is_offcpu; /* it is off the CPU, in `period` */
	struct offcpu_period period;

	uint64_t left_at; /* what the period's mark said */
	uint64_t latest;
	/*
	 * The self time of its finished calls in all contexts. What this gains during a call was
	 * spent in callees or interrupts, so each nanosecond is counted once.
	 */
	uint64_t covered;
	uint32_t key;
	uint32_t work; /* the link that its next entry begins, or 0 */
	uint32_t index; /* in the table */
};

/* A zeroed one is empty. */
struct threads {
	ARRAY(struct thread *) all; /* those in use come first */
	size_t active;
	struct map by_key;
};

struct thread *threads_find(const struct threads *threads, uint32_t key);
struct thread *threads_add(struct threads *threads, uint32_t key);
void threads_retire_if_idle(struct threads *threads, struct thread *thread);
void threads_free(struct threads *threads);

/* The lanes with open calls, longest open first. The list ends with NULL; the caller frees it. */
struct lane **threads_list_lanes(const struct threads *threads);

/* The open call of the same lane that encloses this open one, or NULL. */
static inline struct call *call_parent(const struct lane *lane, struct call *call)
{
	return call == lane->open.items ? NULL : call - 1;
}

/* Of the thread's open calls in any lane, the last to be entered before this one; or NULL. */
struct call *call_outer(const struct lane *lane, struct call *call);

/* If this open call is where an interrupt begins, the call that it interrupted; else NULL. */
struct call *call_interrupted(const struct lane *lane, struct call *call);

/* The thread's open call that was entered last, or NULL. */
struct call *thread_innermost(const struct thread *thread);

static inline struct lane *lane_of(const struct lane *neighbour, const struct call *call)
{
	return &neighbour->thread->lanes[call->context];
}

#endif
