/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A backlog is a task's events that a session wants, but that are not in a ring yet.
 *
 * A pending tree can be as large as a ring, and interrupts are off while events are
 * written. So it moves a page at a time: with each further event of the task, and by the worker.
 * Until it is through, the task's later events queue up behind it.
 */
#ifndef KT_TRACE_BACKLOG_H
#define KT_TRACE_BACKLOG_H

#include "core/unwritten.h"

struct kt_ring;
struct kt_shadow;

/* All inside kt_cpu_enter(), for the current task or one that is being visited. */

/* Writes an event after all of the task's earlier ones. False if there is no room. */
bool kt_backlog_write(struct kt_ring *ring, struct kt_shadow *shadow, const struct kt_event *event);
void kt_backlog_write_exit(struct kt_ring *ring, struct kt_shadow *shadow);

/* Takes over @events. */
void kt_backlog_add(struct kt_ring *ring, struct kt_shadow *shadow, struct kt_chain *events);

/* Moves a page to the ring. What finds no room there is dropped and counted. */
void kt_backlog_drain(struct kt_ring *ring, struct kt_shadow *shadow);

#endif
