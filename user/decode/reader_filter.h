/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Filters calls as they are read, for --count and for readers of standing hooks.
 *
 * It keeps the first N calls. Of standing hooks it keeps those that the reader asked for and that
 * were not partly overwritten. A return passes only if its own entry did.
 */
#ifndef DECODE_READER_FILTER_H
#define DECODE_READER_FILTER_H

#include "base/map.h"
#include "model/event.h"
#include "model/task_filter.h"

struct reader_filter_thread {
	unsigned __int128 open[CONTEXTS]; /* bit n: the call at depth n passed and is in flight */
	uint32_t key;
	bool work_follows; /* its next entry is handed-off work, which counts as part of its cause */
};

struct reader_filter_task {
	uint32_t thread; /* index + 1; 0 until the task is met */
	bool wanted;
};

struct reader_filter {
	/* Settings; zero leaves each off. */
	const struct catalog *catalog;
	const struct task_filter *task_filter;
	uint64_t limit; /* outermost calls */
	uint32_t own_pid;
	const char *own_comm;
	bool no_stacks;
	bool graph; /* an interrupt's calls are part of the call that it interrupted */

	uint64_t calls; /* entries passed */
	uint64_t outermost;
	uint64_t too_old; /* entries dropped for lying before the horizon */
	size_t open_lanes;

	uint64_t horizon;
	ARRAY(struct reader_filter_task) tasks; /* by catalog id */
	ARRAY(struct reader_filter_thread) threads;
	struct map thread_by_key;
};

void reader_filter_release(struct reader_filter *filter);

/*
 * Some ring has lost what it held before @horizon. Any task may have run there, so no earlier
 * entry can be trusted to pair with a later return, whichever ring it is in.
 */
void reader_filter_forget_before(struct reader_filter *filter, uint64_t horizon);

/* Lets go of the catalog's ids, and of the threads that have no call in flight. */
void reader_filter_forget_tasks(struct reader_filter *filter);

/* Keeps the chosen events at the front, and returns how many they are. */
size_t reader_filter_apply(struct reader_filter *filter, struct event *events, size_t count);

static inline bool reader_filter_full(const struct reader_filter *filter)
{
	return filter->limit && filter->outermost >= filter->limit;
}

#endif
