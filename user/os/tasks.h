/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the tasks, CPUs and cgroup that a task filter names on this machine. */
#ifndef OS_TASKS_H
#define OS_TASKS_H

#include "model/whom.h"

/* Checks that the tasks and CPUs exist. Returns 0, or -1 after reporting. */
int whom_check(const struct whom *whom);

/* Returns a descriptor of the cgroup's directory, or -1 after reporting. */
int whom_open_cgroup(const struct whom *whom);

/* Whether all the given processes and threads have exited; false if none was given. */
bool whom_exited(const struct whom *whom);

/* Appends its pids and, if it takes children, their descendants'. */
void proc_family(const struct whom *whom, u32_array *pids);

#endif
