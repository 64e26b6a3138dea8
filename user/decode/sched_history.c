// SPDX-License-Identifier: GPL-2.0
/* The latest switches and wake-ups of every thread, from which waits are explained. */
#include "decode/sched_history.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/macros.h"

/* Nothing tells which waits are still to come out of pending trees, so it keeps up to so many. */
#define MOST_EVENTS 500000

struct sched_history *sched_history_new(void)
{
	return xcalloc(1, sizeof(struct sched_history));
}

void sched_history_free(struct sched_history *history)
{
	if (!history)
		return;
	for (size_t i = 0; i < history->threads.count; i++)
		array_free(&history->threads.items[i].events);
	array_free(&history->threads);
	map_free(&history->by_key);
	free(history);
}

const struct sched_thread *sched_history_find(const struct sched_history *history, uint32_t key)
{
	const uint32_t id = map_get(&history->by_key, key);

	return id ? &history->threads.items[id - 1] : NULL;
}

size_t sched_thread_seek(const struct sched_thread *thread, uint64_t time)
{
	size_t low = 0, high = thread->events.count;

	while (low < high) {
		const size_t middle = (low + high) / 2;

		if (thread->events.items[middle].time < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static struct sched_thread *meet(struct sched_history *history, uint32_t key, uint64_t time)
{
	uint32_t id = map_get(&history->by_key, key);
	struct sched_thread *thread;

	if (!id) {
		array_push(&history->threads, (struct sched_thread){ .task.key = key });
		id = history->threads.count;
		map_set(&history->by_key, key, id);
	}
	thread = &history->threads.items[id - 1];
	thread->latest = time;
	return thread;
}

static void add(struct sched_history *history, uint32_t key, struct sched_event event)
{
	struct sched_thread *thread = meet(history, key, event.time);

	/* Its own CPU and its waker's may disagree by a little. */
	if (thread->events.count)
		event.time = MAX(event.time, array_last(&thread->events)->time);
	array_push(&thread->events, event);
	history->count++;
}

static void forget_before(struct sched_history *history, uint64_t horizon)
{
	size_t kept = 0;

	history->horizon = horizon;
	map_free(&history->by_key);
	for (size_t i = 0; i < history->threads.count; i++) {
		struct sched_thread thread = history->threads.items[i];
		const size_t old = sched_thread_seek(&thread, horizon),
			     left = thread.events.count - old;
		struct sched_event *events = thread.events.items;

		history->count -= old;
		thread.events.items = left ? xmemdup(events + old, left * sizeof(*events)) : NULL;
		thread.events.count = thread.events.capacity = left;
		free(events);
		if (left || thread.latest >= horizon) {
			history->threads.items[kept++] = thread;
			map_set(&history->by_key, thread.task.key, kept);
		}
	}
	history->threads.count = kept;
}

void sched_history_add(struct sched_history *history, const struct ktrail_sched_record *record,
		       uint64_t time)
{
	const uint32_t key = record->task.key;
	const bool from_io = record->step == KTRAIL_SCHED_WAKES_FROM_IO;

	meet(history, key, time)->task = record->task;
	if (record->step == KTRAIL_SCHED_RESUMED) {
		add(history, key, (struct sched_event){ time, 0, record->stack, SCHED_RESUMED });
	} else if (record->step >= KTRAIL_SCHED_WAKES) {
		add(history, record->other,
		    (struct sched_event){ time, key, record->stack, SCHED_WOKEN,
					  record->context % KTRAIL_CONTEXTS, from_io });
	} else {
		add(history, key,
		    (struct sched_event){ time, 0, record->stack,
					  record->step == KTRAIL_SCHED_BLOCKED ? SCHED_BLOCKED :
										 SCHED_PREEMPTED });
		add(history, record->other, (struct sched_event){ time, key, 0, SCHED_GOT_CPU });
	}
	if (history->count < MOST_EVENTS)
		return;
	while (history->count > MOST_EVENTS / 2 && history->horizon <= time)
		forget_before(history, history->horizon + (time - history->horizon) / 4 + 1);
}
