/* SPDX-License-Identifier: GPL-2.0 */
/* Tasks that leave the CPU with calls in flight: the time that they lose, and visits meanwhile. */
#ifndef KT_PARK_H
#define KT_PARK_H

#include "cpu.h"

struct kt_session;

/* Inside kt_cpu_enter(), from the scheduler. */
void kt_park(struct kt_shadow *shadow, bool blocked);
void kt_unpark(struct kt_cpu *cpu, struct task_struct *next);

/* Inside kt_cpu_enter(). Takes it back from any visitor. False if it was not parked for @task. */
bool kt_park_end(struct kt_shadow *shadow, const struct task_struct *task);

/* Inside kt_cpu_enter(). For the shadow of a task that is gone, until its backlogs are drained. */
void kt_park_orphan(struct kt_shadow *shadow);

/* Inside kt_cpu_enter(). If the first succeeds, the shadow's task cannot run until the second. */
bool kt_park_begin_visit(struct kt_shadow *shadow);
void kt_park_end_visit(struct kt_shadow *shadow);

typedef void kt_visitor(struct kt_cpu *cpu, struct kt_shadow *shadow, void *data);

/*
 * Under kt_lock or kt_pool_lock. Runs @visitor inside kt_cpu_enter() if the task is off its CPU, and
 * then frees the shadow if that has left it unused.
 */
bool kt_park_visit_parked(struct kt_shadow *shadow, kt_visitor *visitor, void *data);

/* Under kt_lock. Shows overdue calls and, at the @end, which tasks are still off their CPUs. */
void kt_park_visit(struct kt_session *session, bool end);

/* For the worker. Returns whether any backlog is left. */
bool kt_park_drain_some(void);

#endif
