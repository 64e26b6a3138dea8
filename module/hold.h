/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holds: where a task's calls wait until their returns show whether they are wanted.
 *
 * A hold is empty unless it has the entry of an open call, and while it has, all that the session
 * records of the task goes there. Once the last of them is settled, what is left joins the backlog.
 */
#ifndef KT_HOLD_H
#define KT_HOLD_H

#include "backlog.h"

struct kt_hold {
	u64 due; /* from then on it is shown as it stands */
	u64 wanted; /* when the latest wanted call returned, or 0 */
	struct kt_chain chain;
	struct kt_backlog backlog;
	u16 open;
	bool gap; /* the latest event is a gap */
};

/* All inside kt_cpu_enter(), for the current task or one that is being visited. */

/* Returns the entry's place, or 0 if it was dropped. */
u32 kt_hold_enter(struct kt_ring *ring, struct kt_shadow *shadow, const struct kt_event *entry,
		  u64 due);
/* Settles the innermost open call: with its return, or without one if it is to go entirely. */
void kt_hold_leave(struct kt_ring *ring, struct kt_shadow *shadow, u32 place,
		   const struct kt_event *event, bool wanted);
bool kt_hold_mark(struct kt_ring *ring, struct kt_shadow *shadow, const struct kt_event *mark);
/* Shows it, open calls and all, if it is due and the ring has room. */
void kt_hold_show_if_due(struct kt_ring *ring, struct kt_shadow *shadow);
/* Its open calls will never be settled: it is shown now or never. */
void kt_hold_abandon(struct kt_ring *ring, struct kt_shadow *shadow);

#endif
