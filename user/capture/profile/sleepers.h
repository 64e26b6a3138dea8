/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Accounts for the threads that were already asleep when an off-CPU profile began.
 *
 * The module never sees those waits begin, so their stacks come from /proc, and their ends from
 * polling it.
 */
#ifndef CAPTURE_PROFILE_SLEEPERS_H
#define CAPTURE_PROFILE_SLEEPERS_H

#include "capture/profile/frames.h"
#include "capture/profile/snapshot.h"
#include "capture/profile/thread_list.h"
#include "os/process.h"

struct sleeper {
	struct thread_id id;
	struct proc_stat stat;
	uint64_t progress;
	uint32_t stack; /* in the sleepers' own catalog */
	bool wanted;
	bool woken;
	uint64_t asleep; /* ns of the run, as far as is known */
	uint64_t counted; /* what the module has reported of this thread */
};

/* A zeroed one has none. */
struct sleepers {
	const struct profile_plan *plan;
	struct perf_scope scope;
	struct thread_list thread_list;
	struct catalog *catalog;
	struct kernel_names kernel;
	struct symbols *symbols;

	ARRAY(struct sleeper) all;
	struct map by_tid;
	uint64_t began;
	uint64_t next_look;
};

/* Does the slow part, before the run. Returns 0, or -1 after reporting; release them either way. */
int sleepers_prepare(struct sleepers *sleepers, const struct profile_plan *plan);

/* Call the first once the module has started, and the second every now and then. */
void sleepers_begin(struct sleepers *sleepers);
void sleepers_look(struct sleepers *sleepers, bool last);

void sleepers_add_counted(struct sleepers *sleepers, uint32_t tid, uint64_t time);

/* What to add for a sleeper to a run of that length: often nothing. */
uint64_t sleeper_weight(const struct sleepers *sleepers, const struct sleeper *sleeper,
			uint64_t length);

void sleepers_release(struct sleepers *sleepers);

#endif
