/* SPDX-License-Identifier: GPL-2.0 */
/* The rings that perf events write into, one for each CPU. */
#ifndef OS_PERF_RINGS_H
#define OS_PERF_RINGS_H

#include "os/perf.h"

/*
 * A ring belongs to an idle event on ktrail itself, and the real events write into it. So it
 * outlives the tasks and the CPU, and its descriptor never polls as hung up.
 */
struct perf_ring {
	uint32_t cpu;
	int owner;
	struct perf_event_mmap_page *page;
	int event; /* the one for the whole CPU, or -1 */
	ino_t plugged; /* tells whether the CPU has been down since that was opened */
};

/* Start with the size. */
struct perf_rings {
	size_t size;
	ARRAY(struct perf_ring) all;
	uint64_t lost; /* as the records say; atomic */
	struct buffer wrapped;
};

/* For events like @attr. Returns 0, or -1 with errno set; close them either way. */
int perf_rings_open(struct perf_rings *rings, const struct perf_event_attr *attr,
		    const struct task_filter *task_filter, bool prompt);
void perf_rings_read(struct perf_rings *rings, perf_handler *take, void *context);
void perf_rings_close(struct perf_rings *rings);

/* The syscall. It drops from @attr what an older kernel does not know. */
int perf_open_event(struct perf_event_attr *attr, pid_t pid, int cpu, unsigned long flags);

#endif
