/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints that the module listens to. */
#ifndef KT_TRACE_SCHED_H
#define KT_TRACE_SCHED_H

/* A set of them ends with a zeroed one. */
struct kt_tracepoint {
	const char *name;
	void *function;
	struct tracepoint *attached;
};

/* Under kt_lock. The first two are for those that every session needs. */
int kt_sched_start(void);
void kt_sched_stop(void);
/* Listens to what the known rules' profiles need, and to no more. */
int kt_sched_update(void);

#endif
