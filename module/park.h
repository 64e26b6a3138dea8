/* SPDX-License-Identifier: GPL-2.0 */
/* Tasks that leave the CPU with calls in flight: the time that they lose, and visits meanwhile. */
#ifndef KT_PARK_H
#define KT_PARK_H

#include "cpu.h"

struct kt_session;

/* Inside kt_cpu_enter(), from the scheduler. */
void kt_park(struct kt_shadow *shadow, bool blocked);
void kt_unpark(struct kt_cpu *cpu, struct task_struct *next);

/* Under kt_lock. Shows overdue calls and, at the @end, which tasks are still off their CPUs. */
void kt_park_visit(struct kt_session *session, bool end);

#endif
