/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says about processes and threads. */
#ifndef OS_PROCESS_H
#define OS_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/array.h"

struct proc_stat {
	pid_t pid;
	pid_t parent;
	dev_t terminal; /* the controlling one, or 0 */
	int threads; /* in the process */
	char comm[16];
	char state;
	bool kernel_thread;
	uint32_t cpu;
	uint64_t started; /* ns after boot, rounded down to a tick */
	uint64_t layout; /* differs, as a rule, once the process has mapped something */
};

typedef ARRAY(struct proc_stat) process_array;

/* These append ids. */
void proc_processes(u32_array *pids);
void proc_threads(uint32_t pid, u32_array *tids);

/* Reads /proc/PID/task/TID/NAME as procfs_read() does. */
bool proc_read(uint32_t pid, uint32_t tid, const char *name, char *text, size_t size);
bool proc_stat(uint32_t pid, uint32_t tid, struct proc_stat *stat);

/* For the rest, a /proc that belongs to another PID namespace counts as empty. */

/* False in a container, or any PID namespace but the initial one. */
bool proc_sees_everyone(void);

/* Appends every process, in the order of their ids. */
void proc_list(process_array *processes);

/* Whether a process is @ancestor or descends from it. */
bool proc_descends(const process_array *processes, const struct proc_stat *process, pid_t ancestor);

/* Whether a thread, or with @any_thread its process, exists and is no zombie. */
bool proc_alive(pid_t id, bool any_thread);

/* The process that a thread belongs to, or 0. */
pid_t proc_process_of(pid_t tid);

#endif
