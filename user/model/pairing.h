/* SPDX-License-Identifier: GPL-2.0 */
/* Pairs entries with returns. Every view of calls is a sink built on this. */
#ifndef MODEL_PAIRING_H
#define MODEL_PAIRING_H

#include "model/links.h"
#include "model/threads.h"

struct pairing;

/* enter() and leave() come in nested pairs, and the call is the lane's last open one in both. */
struct pairing_ops {
	int (*begin)(struct pairing *pairing);
	void (*enter)(struct pairing *pairing, struct lane *lane, struct call *call);
	void (*leave)(struct pairing *pairing, struct lane *lane, struct call *call);
	/* A period is over. It lay in `call`, the thread's innermost, and is counted there by now. */
	void (*offcpu)(struct pairing *pairing, struct lane *lane, struct call *call,
		       const struct offcpu_period *period);
	/* `call`, the lane's last open one, hands work off. */
	void (*handoff)(struct pairing *pairing, struct lane *lane, struct call *call,
			struct handoff *handoff);
	/*
	 * Once for each hand-off. With FATE_RAN, the work's enter() comes next. With FATE_MERGED,
	 * `other` is the hand-off that it joined, if that is known.
	 */
	void (*fate)(struct pairing *pairing, struct handoff *handoff, enum fate fate,
		     const struct handoff *other);
	void (*sample)(struct pairing *pairing, const struct event *event);
	/* EVENT_LATENCY_SUM and EVENT_INTERVAL. */
	void (*latency_sum)(struct pairing *pairing, const struct event *event);
	/* A gap, a break, or a return with no entry. `lane` is NULL unless it has open calls. */
	void (*missing)(struct pairing *pairing, struct lane *lane, const struct event *event);
	/* These return what the sink does: after each batch of events, when idle, and at the end. */
	int (*status)(struct pairing *pairing);
	int (*idle)(struct pairing *pairing);
	int (*end)(struct pairing *pairing);
	/* After a failure, before destroy(): frees what the view has for a hand-off that waits. */
	void (*forget)(struct handoff *handoff);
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

	struct threads threads;
	struct thread *recent; /* that of the latest event, or NULL */
	struct links links;
	uint64_t entries;
	uint64_t gaps;
	uint64_t returns_missed;
};

struct sink *pairing_init(struct pairing *pairing, const struct pairing_ops *ops);

/* The hand-off whose work this open call begins, or NULL. */
static inline struct handoff *pairing_cause(const struct pairing *pairing, const struct call *call)
{
	return call->cause && call->cause != CAUSE_UNKNOWN ?
		       links_at(&pairing->links, call->cause) :
		       NULL;
}

/* NULL for a sink of another kind. */
struct pairing *pairing_behind(struct sink *sink);

/* Visits the lanes that have open calls, longest open first. */
void pairing_visit(struct pairing *pairing, void (*visit)(struct pairing *, struct lane *));

#endif
