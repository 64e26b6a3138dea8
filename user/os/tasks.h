/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the tasks, CPUs and cgroup that a task filter names on this machine. */
#ifndef OS_TASKS_H
#define OS_TASKS_H

#include "model/task_filter.h"

/* Checks that the tasks and CPUs exist. Returns 0, or -1 after reporting. */
int task_filter_check(const struct task_filter *task_filter);

/* Returns a descriptor of the cgroup's directory, or -1 after reporting. */
int task_filter_open_cgroup(const struct task_filter *task_filter);

/* Whether all the given processes and threads have exited; false if none was given. */
bool task_filter_exited(const struct task_filter *task_filter);

/* Appends its pids and, if it takes children, their descendants'. */
void proc_family(const struct task_filter *task_filter, u32_array *pids);

#endif
