/* SPDX-License-Identifier: GPL-2.0 */
/* Builds the lines of one thread's call tree while it has open calls. */
#ifndef VIEWS_TREE_OPEN_TREE_H
#define VIEWS_TREE_OPEN_TREE_H

#include "model/pairing.h"
#include "views/tree/graft.h"

struct open_tree_call {
	struct line_position position;
	uint64_t line; /* the number of its first, among all of the open tree's */
	bool overdue; /* a line has said that it is still running */

	/* A call of a collapsed interrupt has no lines, and the position of the call that it struck. */
	bool collapsed;
	bool softirqs; /* it or a callee ran in one */
	uint64_t collapsed_ns; /* of its callees that are collapsed too */
};

/* A thread has one, and one more for each piece of work that goes under another tree's hand-off. */
struct open_tree {
	struct open_tree *below; /* the thread's next older one */
	uint32_t number; /* the mark of its calls */
	uint32_t open; /* how many they are */
	struct graft *graft; /* that awaits its lines, or NULL */
	bool fold;
	struct block block;
	uint64_t printed; /* lines that have left the block */
	struct line_position owner; /* of the outermost call */
	ARRAY(struct open_tree_call) calls[CONTEXTS];

	/* For the queue: what it has counted. */
	size_t size;
	size_t lines;

	/* For a live tree. */
	uint64_t since; /* when it began, or was last printed */
	uint64_t touched; /* the count of idle moments at its latest change */
	bool elided; /* the latest line says that calls are not shown */
};

/* The open call under which this one is drawn, or NULL. */
static inline struct call *open_tree_outer(const struct lane *lane, struct call *call)
{
	return call_interrupted(lane, call) ?: call_parent(lane, call);
}

struct open_tree_call *open_tree_state(struct open_tree *open_tree, const struct lane *neighbour,
				       const struct call *call);

/* `cause` is NULL, or the words of a line that goes before the call's. */
void open_tree_enter(struct open_tree *open_tree, const struct catalog *catalog,
		     const struct lane *lane, struct call *call, const char *cause);
void open_tree_leave(struct open_tree *open_tree, const struct lane *lane, struct call *call);

/* These add a line inside an open call. */
void open_tree_offcpu(struct open_tree *open_tree, const struct open_tree_call *call,
		      const struct offcpu_period *period, const char *wakeup);
struct line *open_tree_add_words(struct open_tree *open_tree, const struct open_tree_call *call,
				 enum line_kind kind, const char *words);

/* These add a line that stands alone. */
struct line *block_add_words(struct block *block, enum line_kind kind,
			     struct line_position position, const char *words);
void block_add_sample(struct block *block, const struct catalog *catalog,
		      const struct event *sample);

void open_tree_free(struct open_tree *open_tree);

#endif
