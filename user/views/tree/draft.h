/* SPDX-License-Identifier: GPL-2.0 */
/* Turns one thread's calls into lines, while it has any open. */
#ifndef VIEWS_TREE_DRAFT_H
#define VIEWS_TREE_DRAFT_H

#include "model/pairing.h"
#include "views/tree/block.h"

struct drafted_call {
	struct place place;
	uint64_t line; /* the number of its first, among all of the draft's */
	bool overdue; /* a line has said that it is still running */
};

struct draft {
	bool fold;
	struct block block;
	uint64_t printed; /* lines that have left the block */
	struct place owner; /* of the outermost call */
	ARRAY(struct drafted_call) calls[CONTEXTS];

	/* For the queue: what it has counted. */
	size_t size;
	size_t lines;

	/* For a live tree. */
	uint64_t since; /* when it began, or was last printed */
	uint64_t touched; /* the count of idle moments at its latest change */
	bool elided; /* the latest line says that calls are not shown */
};

/* The open call under which this one is drawn, or NULL. */
static inline struct call *draft_outer(const struct lane *lane, struct call *call)
{
	return call_interrupted(lane, call) ?: call_parent(lane, call);
}

struct drafted_call *draft_state(struct draft *draft, const struct lane *neighbour,
				 const struct call *call);

void draft_enter(struct draft *draft, const struct catalog *catalog, const struct lane *lane,
		 struct call *call);
void draft_leave(struct draft *draft, const struct lane *lane, struct call *call);

/* These add a line inside an open call. */
void draft_offcpu(struct draft *draft, const struct drafted_call *call,
		  const struct period *period);
void draft_note(struct draft *draft, const struct drafted_call *call, const char *note);

/* These add a line that stands alone. */
void block_add_note(struct block *block, struct place place, const char *note);
void block_add_sample(struct block *block, const struct catalog *catalog,
		      const struct event *sample);

void draft_free(struct draft *draft);

#endif
