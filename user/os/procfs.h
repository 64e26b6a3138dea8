/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says about processes. One of another PID namespace counts as empty. */
#ifndef OS_PROCFS_H
#define OS_PROCFS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/array.h"

struct process {
	pid_t pid;
	pid_t parent;
	dev_t terminal; /* the controlling one, or 0 */
	int threads;
	char state;
	char comm[16];
};

typedef ARRAY(struct process) process_array;

/* Reads a small file as a string without its last newline. False if it is unreadable or empty. */
bool procfs_read(const char *path, char *text, size_t size);

/* The number after @label in a small file, or -1. */
long procfs_number(const char *path, const char *label);

/* False in a container, or any PID namespace but the initial one. */
bool procfs_sees_everyone(void);

/* Appends every process, in the order of their ids. */
void procfs_list(process_array *processes);

/* Whether a process is @ancestor or descends from it. */
bool procfs_descends(const process_array *processes, const struct process *process, pid_t ancestor);

/* Whether a thread, or with @any_thread its process, exists and is no zombie. */
bool procfs_alive(pid_t id, bool any_thread);

/* The process that a thread belongs to, or 0. */
pid_t procfs_process_of(pid_t tid);

#endif
