/* SPDX-License-Identifier: GPL-2.0 */
/* Follows the scheduler's switches, forks and execs, which every session needs. Under kt_lock. */
#ifndef KT_TRACE_SCHED_H
#define KT_TRACE_SCHED_H

int kt_sched_start(void);
void kt_sched_stop(void);

#endif
