/* SPDX-License-Identifier: GPL-2.0 */
/* Lists the threads that a task filter selects, from /proc. */
#ifndef CAPTURE_PROFILE_THREAD_LIST_H
#define CAPTURE_PROFILE_THREAD_LIST_H

#include "base/map.h"
#include "os/perf.h"

struct thread_id {
	uint32_t pid;
	uint32_t tid;
};

struct thread_list {
	const struct perf_scope *scope;
	int cgroup;
	struct map kin; /* by pid: whether it descends from those who were named */
	ARRAY(struct thread_id) threads;
};

/* Returns 0, or -1 after reporting. Call thread_list_release() either way. */
int thread_list_init(struct thread_list *thread_list, const struct perf_scope *scope);

/* Fills in the threads, without ktrail's. Names and CPUs are for the caller to check. */
void thread_list_read(struct thread_list *thread_list);

void thread_list_release(struct thread_list *thread_list);

#endif
