/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Pending trees: a task's calls wait here until their durations or results decide if they are kept.
 *
 * A tree is empty unless it has the entry of an open call. While it has, all that the session
 * records of the task goes there. When the last such call returns, what is left joins the backlog.
 */
#ifndef KT_TRACE_PENDING_H
#define KT_TRACE_PENDING_H

#include "core/shadow.h"
#include "trace/backlog.h"

/* All inside kt_cpu_enter(), for the current task or one that is being visited. */

/* Returns the entry's offset, or 0 if it was dropped. */
u32 kt_pending_enter(struct kt_ring *ring, struct kt_shadow *shadow, const struct kt_event *entry,
		     u64 due);
/* Ends the innermost open call: with its return, or without one if it is to go entirely. */
void kt_pending_leave(struct kt_ring *ring, struct kt_shadow *shadow, u32 offset,
		      const struct kt_event *event, bool wanted);

/* Adds an event that opens no call to the tree, or with no tree writes it. False for no room. */
bool kt_pending_write(struct kt_ring *ring, struct kt_shadow *shadow, const struct kt_event *event);

/* Has the rule's calls in flight kept whole, if the tree is. They lead to something that matters. */
void kt_pending_keep_path(struct kt_shadow *shadow, const struct kt_rule *rule);
/* Tells the reader that every hand-off in @context and above has reached it, or never will. */
void kt_pending_write_decided(struct kt_ring *ring, struct kt_shadow *shadow,
			      enum ktrail_context context);
/* Keeps the tree, open calls and all, if it is due and the ring has room. */
void kt_pending_keep_if_due(struct kt_ring *ring, struct kt_shadow *shadow);
/* Its open calls will never return, so the tree is kept now or discarded. */
void kt_pending_abandon(struct kt_ring *ring, struct kt_shadow *shadow);

/* Removes the innermost open call, with all that it made. */
static __always_inline void kt_pending_discard(struct kt_chain_pool *pool,
					       struct kt_pending *pending, u32 offset)
{
	kt_chain_cut(pool, &pending->chain, offset);
	pending->gap = false;
	if (!--pending->open)
		pending->wanted = 0;
}

#endif
