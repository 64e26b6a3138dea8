/* SPDX-License-Identifier: GPL-2.0 */
/* Tasks that leave the CPU with calls in flight: the time off, and access to their shadows. */
#ifndef KT_TRACE_OFFCPU_H
#define KT_TRACE_OFFCPU_H

#include "core/cpu.h"

/* Inside kt_cpu_enter(), from the scheduler. */
void kt_offcpu_begin(struct kt_shadow *shadow, bool blocked);
void kt_offcpu_end(struct kt_cpu *cpu, struct task_struct *next);
void kt_offcpu_exit(struct kt_cpu *cpu, struct kt_shadow *shadow); /* it never runs again */

/* Inside kt_cpu_enter(). Waits until it is unlocked. False if it was not left by @task. */
bool kt_offcpu_take_back(struct kt_shadow *shadow, const struct task_struct *task);

/* Inside kt_cpu_enter(). For the shadow of a task that is gone, until its backlogs are drained. */
void kt_offcpu_orphan(struct kt_shadow *shadow);

/* Inside kt_cpu_enter(). If the first succeeds, the shadow's task cannot run until the second. */
bool kt_offcpu_trylock(struct kt_shadow *shadow);
void kt_offcpu_unlock(struct kt_shadow *shadow);

/* Inside kt_cpu_enter(). Records the time off up to now, with KTRAIL_OFF_CPU_* @flags. */
void kt_offcpu_write(struct kt_ring *ring, struct kt_shadow *shadow, u32 flags);

typedef void kt_visitor(struct kt_cpu *cpu, struct kt_shadow *shadow, void *data);

/*
 * Under kt_lock or kt_pool_lock. Runs @visitor inside kt_cpu_enter() if the task is off its CPU, and
 * then frees the shadow if that has left it unused.
 */
bool kt_offcpu_visit(struct kt_shadow *shadow, kt_visitor *visitor, void *data);

#endif
