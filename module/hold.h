/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Holds: where a task's calls wait until their returns show whether they are wanted.
 *
 * A hold is a chain of pages from its session's pool. It is empty unless it has the entry of an
 * open call, and while it has, all that the session records of the task goes there. Once the last
 * of them is settled, what is left moves to the ring.
 */
#ifndef KT_HOLD_H
#define KT_HOLD_H

#include "event.h"

struct kt_ring;
struct kt_session;
struct kt_shadow;

/* Places are offsets into the pool, and never 0. */
struct kt_hold {
	u64 due; /* from then on it is shown as it stands */
	u64 wanted; /* when the latest wanted call returned, or 0 */
	u32 first;
	u32 last; /* the latest event's place, or where a call was cut off */
	u32 pages : 23;
	u32 open : 8;
	u32 gap : 1; /* the latest event is a gap */
};

/* All inside kt_cpu_enter(), for the current task or one that is being visited. */

/* Returns the entry's place, or 0 if it was dropped. */
u32 kt_hold_enter(struct kt_ring *ring, struct kt_shadow *shadow, const struct kt_event *entry,
		  u64 due);
/* Settles the innermost open call: with its return, or without one if it is to go entirely. */
void kt_hold_leave(struct kt_ring *ring, struct kt_shadow *shadow, u32 place,
		   const struct kt_event *event, bool wanted);
bool kt_hold_mark(struct kt_ring *ring, struct kt_shadow *shadow, const struct kt_event *mark);
/* Moves it to the ring, open calls and all, if it is due and there is room. */
void kt_hold_show_if_due(struct kt_ring *ring, struct kt_shadow *shadow, bool last_chance);
void kt_hold_abandon(struct kt_ring *ring, struct kt_shadow *shadow);

/* Under kt_lock. */
int kt_hold_pool_start(struct kt_session *session);
void kt_hold_pool_free(struct kt_session *session);

#endif
