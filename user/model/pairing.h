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
	uint64_t gaps; /* the pairing's, at the lane's latest event */
};

struct pairing;

/* enter() and leave() come in nested pairs, and the call is the lane's last open one in both. */
struct pairing_ops {
	void (*enter)(struct pairing *pairing, struct lane *lane, struct call *call);
	void (*leave)(struct pairing *pairing, struct lane *lane, struct call *call);
	/* A gap, a break, or a return with no entry. `lane` is NULL unless it has open calls. */
	void (*missing)(struct pairing *pairing, struct lane *lane, const struct event *event);
	/* These return what the sink does: after each batch of events, when idle, and at the end. */
	int (*status)(struct pairing *pairing);
	int (*idle)(struct pairing *pairing);
	int (*end)(struct pairing *pairing);
	/* Frees the view. After a failure, lanes may still be open. */
	void (*destroy)(struct pairing *pairing);
};

/* Part of a view. Only leave() and destroy() are required of it. */
struct pairing {
	struct sink sink;
	const struct pairing_ops *ops;
	const struct run *run;
	const struct catalog *catalog;
	uint64_t outcomes[OUTCOMES]; /* calls that have left */

	ARRAY(struct thread *) threads; /* those with open calls come first */
	size_t active;
	struct map by_key;
	uint64_t gaps;
	uint64_t returns_missed;
};

struct sink *pairing_init(struct pairing *pairing, const struct pairing_ops *ops);

/* Visits the lanes that have open calls, longest open first. */
void pairing_visit(struct pairing *pairing, void (*visit)(struct pairing *, struct lane *));

/* The open call that encloses this open one, or NULL. */
static inline struct call *call_parent(const struct lane *lane, struct call *call)
{
	return call == lane->open.items ? NULL : call - 1;
}

#endif
