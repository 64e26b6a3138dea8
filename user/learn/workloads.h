/* SPDX-License-Identifier: GPL-2.0 */
/* Tiny programs for the lessons whose steps a shell cannot take, or not in a sure order. */
#ifndef LEARN_WORKLOADS_H
#define LEARN_WORKLOADS_H

#include <sys/types.h>

/* Ends with NULL. */
extern const char *const workload_names[];

/* Returns 0, or -1 after reporting the error. */
int workload_run(int index);

/* The programs, which return the same. */
int workload_fault(void);
int workload_reclaim(void);
int workload_pipe(void);
int workload_switch(void);
int workload_thread(void);
int workload_futex(void);
int workload_interrupt(void);
int workload_deferred(void);
int workload_tcp(void);

/* For them. Each task takes a name when its part begins, for the lesson to find it by. */
void take_name(const char *name);
void stay_on_this_cpu(void); /* with the tasks that it starts later */
int await_child(pid_t child);

/* Returns a moment after that thread has taken that name and gone to sleep. */
void await_sleep(pid_t pid, pid_t tid, const char *name);

#endif
