/* SPDX-License-Identifier: GPL-2.0 */
/* The latest switches and wake-ups of every thread, from which waits are explained. */
#ifndef DECODE_SCHED_HISTORY_H
#define DECODE_SCHED_HISTORY_H

#include <ktrail.h>
#include <stdint.h>

#include "base/array.h"
#include "base/map.h"

enum sched_kind {
	SCHED_PREEMPTED,
	SCHED_BLOCKED,
	SCHED_GOT_CPU, /* from `other` */
	SCHED_RESUMED, /* just after that; it has the stack of the wait */
	SCHED_WOKEN, /* by `other`, whose stack and context it has */
};

struct sched_event {
	uint64_t time;
	uint32_t other; /* a thread's key */
	uint32_t stack; /* the module's id */
	uint8_t kind;
	uint8_t context;
	bool from_io;
};

struct sched_thread {
	struct ktrail_task task;
	uint64_t latest; /* when it last had or caused an event */
	ARRAY(struct sched_event) events; /* in order of time */
};

struct sched_history {
	ARRAY(struct sched_thread) threads;
	struct map by_key;
	size_t count; /* of events */
	uint64_t horizon; /* older ones have been forgotten */
};

struct sched_history *sched_history_new(void);
void sched_history_free(struct sched_history *history);
void sched_history_add(struct sched_history *history, const struct ktrail_sched_record *record,
		       uint64_t time);

/* NULL if it has not been met. */
const struct sched_thread *sched_history_find(const struct sched_history *history, uint32_t key);

/* The index of the thread's first event at or after @time, or their count. */
size_t sched_thread_seek(const struct sched_thread *thread, uint64_t time);

#endif
