/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Polls /proc for the state of every wanted thread, once a period.
 *
 * One such pass is a round. The poller has a thread of its own that resolves no names, so a round
 * is never late because symbols or debug data are being read.
 */
#ifndef CAPTURE_PROFILE_PROC_POLLER_H
#define CAPTURE_PROFILE_PROC_POLLER_H

#include <pthread.h>

#include "capture/profile/snapshot.h"
#include "capture/profile/thread_list.h"
#include "os/process.h"

struct thread_sample {
	struct thread_id id;
	uint64_t time;
	struct proc_stat stat;
	struct snapshot *snapshot; /* NULL if it is still where its last one shows; else yours */
};

struct poll_batch {
	ARRAY(struct thread_sample) samples;
	size_t size; /* in bytes, with the snapshots */
	uint64_t taken; /* rounds, since the start */
	uint64_t due;
};

/* A thread that has not run since is still where it was. */
struct last_seen {
	uint64_t progress;
	char state;
	uint64_t layout; /* if it is a process: see struct proc_stat */
};

/* Fill in the first three, and the thread list. */
struct proc_poller {
	const struct profile_plan *plan;
	struct symbols *symbols;
	uint64_t period;
	struct thread_list thread_list;

	ARRAY(struct last_seen) seen;
	struct map by_tid;
	pthread_t thread;
	bool started;

	pthread_mutex_t lock; /* for the rest */
	pthread_cond_t stop;
	bool stopping;
	struct poll_batch queue;
};

/* The first round begins at once. Returns 0, or -1 after reporting. */
int proc_poller_start(struct proc_poller *poller);
void proc_poller_stop(struct proc_poller *poller);
void proc_poller_release(struct proc_poller *poller);

/* The samples since the last call, in order of time. The caller frees the array. */
struct poll_batch proc_poller_take(struct proc_poller *poller);

#endif
