/* SPDX-License-Identifier: GPL-2.0 */
/* Pairs entries with returns. Every view of calls is a sink built on this. */
#ifndef MODEL_PAIRING_H
#define MODEL_PAIRING_H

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
	bool absent; /* it is off the CPU, in `period` */
	struct period period;

	uint64_t left_at; /* what the period's mark said */
	uint64_t latest;
	/*
	 * The self time of its finished calls in all contexts. What this gains during a call was
	 * spent in callees or interrupts, so each nanosecond is counted once.
	 */
	uint64_t covered;
	uint32_t key;
	uint32_t place; /* in pairing->threads */
};

struct pairing;

/* enter() and leave() come in nested pairs, and the call is the lane's last open one in both. */
struct pairing_ops {
	int (*begin)(struct pairing *pairing);
	void (*enter)(struct pairing *pairing, struct lane *lane, struct call *call);
	void (*leave)(struct pairing *pairing, struct lane *lane, struct call *call);
	/* A period is over. It lay in `call`, the thread's innermost, and is counted there by now. */
	void (*offcpu)(struct pairing *pairing, struct lane *lane, struct call *call,
		       const struct period *period);
	void (*sample)(struct pairing *pairing, const struct event *event);
	/* EVENT_TALLY and EVENT_INTERVAL. */
	void (*tally)(struct pairing *pairing, const struct event *event);
	/* A gap, a break, or a return with no entry. `lane` is NULL unless it has open calls. */
	void (*missing)(struct pairing *pairing, struct lane *lane, const struct event *event);
	/* These return what the sink does: after each batch of events, when idle, and at the end. */
	int (*status)(struct pairing *pairing);
	int (*idle)(struct pairing *pairing);
	int (*end)(struct pairing *pairing);
	/* Frees the view. After a failure, lanes may still be open. */
	void (*destroy)(struct pairing *pairing);
};

/* Part of a view. Only leave() and destroy() are required of its operations. */
struct pairing {
	struct sink sink;
	const struct pairing_ops *ops;
	const struct run *run;
	const struct catalog *catalog;
	uint64_t outcomes[OUTCOMES]; /* calls that have left */

	ARRAY(struct thread *) threads; /* those with open calls come first */
	size_t active;
	struct map by_key;
	uint64_t entries;
	uint64_t gaps;
	uint64_t returns_missed;
};

struct sink *pairing_init(struct pairing *pairing, const struct pairing_ops *ops);

/* Visits the lanes that have open calls, longest open first. */
void pairing_visit(struct pairing *pairing, void (*visit)(struct pairing *, struct lane *));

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
