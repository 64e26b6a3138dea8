/* SPDX-License-Identifier: GPL-2.0 */
/* What /proc says about threads, and the clocks that date files and processes. */
#ifndef OS_PROC_H
#define OS_PROC_H

#include <time.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/units.h"

struct proc_stat {
	char comm[16];
	char state;
	bool kernel_thread;
	uint32_t parent;
	uint32_t cpu;
	uint64_t started; /* ns after boot, rounded down to a tick */
	uint64_t layout; /* differs, as a rule, once the process has mapped something */
};

/* These append ids. */
void proc_processes(u32_array *pids);
void proc_threads(uint32_t pid, u32_array *tids);

/* Appends a file of any length, or nothing if it cannot be read. */
void proc_read_whole(const char *path, struct buffer *text);

/* Reads /proc/PID/task/TID/NAME as procfs_read() does. */
bool proc_read(uint32_t pid, uint32_t tid, const char *name, char *text, size_t size);
bool proc_stat(uint32_t pid, uint32_t tid, struct proc_stat *stat);

static inline uint64_t timespec_ns(struct timespec time)
{
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return timespec_ns(time);
}

#endif
