/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Chooses calls in the reader: the first N, and for standing hooks, those that were asked for and
 * that no overwriting has touched. A return passes only if its own entry did.
 */
#ifndef DECODE_GATE_H
#define DECODE_GATE_H

#include "base/map.h"
#include "model/event.h"
#include "model/whom.h"

struct gate_thread {
	unsigned __int128 open[CONTEXTS]; /* bit n: the call at depth n passed and is in flight */
	uint32_t key;
};

struct gate_task {
	uint32_t thread; /* index + 1; 0 until the task is met */
	bool wanted;
};

struct gate {
	/* Settings; zero leaves each off. */
	const struct catalog *catalog;
	const struct whom *whom;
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
	ARRAY(struct gate_task) tasks; /* by catalog id */
	ARRAY(struct gate_thread) threads;
	struct map thread_by_key;
};

void gate_release(struct gate *gate);

/*
 * Some ring has lost what it held before @horizon. Any task may have run there, so no earlier
 * entry can be trusted to pair with a later return, whichever ring it is in.
 */
void gate_forget_before(struct gate *gate, uint64_t horizon);

/* Lets go of the catalog's ids, and of the threads that have no call in flight. */
void gate_forget_tasks(struct gate *gate);

/* Keeps the chosen events at the front, and returns how many they are. */
size_t gate_filter(struct gate *gate, struct event *events, size_t count);

static inline bool gate_full(const struct gate *gate)
{
	return gate->limit && gate->outermost >= gate->limit;
}

#endif
