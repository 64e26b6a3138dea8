/* SPDX-License-Identifier: GPL-2.0 */
/* Lists the threads that the options for whom to trace mean, from /proc. */
#ifndef CAPTURE_PROFILE_CENSUS_H
#define CAPTURE_PROFILE_CENSUS_H

#include "base/map.h"
#include "os/perf.h"

struct thread_id {
	uint32_t pid;
	uint32_t tid;
};

struct census {
	const struct perf_scope *scope;
	int cgroup;
	struct map kin; /* by pid: whether it descends from those who were named */
	ARRAY(struct thread_id) threads;
};

/* Returns 0, or -1 after reporting. Call census_release() either way. */
int census_init(struct census *census, const struct perf_scope *scope);

/* Fills in the threads, without ktrail's. Names and CPUs are for the caller to check. */
void census_take(struct census *census);

void census_release(struct census *census);

#endif
