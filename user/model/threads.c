// SPDX-License-Identifier: GPL-2.0
/* The threads that have open calls, and how those calls nest. */
#include "model/threads.h"

#include "base/alloc.h"

struct thread *threads_find(const struct threads *threads, uint32_t key)
{
	uint32_t id = map_get(&threads->by_key, key);

	return id ? threads->all.items[id - 1] : NULL;
}

static void place_thread(struct threads *threads, struct thread *thread, uint32_t index)
{
	threads->all.items[index] = thread;
	thread->index = index;
	map_set(&threads->by_key, thread->key, index + 1);
}

static struct thread *new_thread(void)
{
	struct thread *thread = xcalloc(1, sizeof(*thread));

	for (int context = 0; context < CONTEXTS; context++)
		thread->lanes[context].thread = thread;
	return thread;
}

struct thread *threads_add(struct threads *threads, uint32_t key)
{
	struct thread *thread;

	if (threads->active == threads->all.count)
		array_push(&threads->all, new_thread());
	thread = threads->all.items[threads->active];
	thread->key = key;
	thread->is_offcpu = false;
	thread->latest = 0;
	thread->work = 0;
	place_thread(threads, thread, threads->active++);
	return thread;
}

void threads_retire_if_idle(struct threads *threads, struct thread *thread)
{
	if (thread->open)
		return;
	map_remove(&threads->by_key, thread->key);
	if (thread->index != --threads->active)
		place_thread(threads, threads->all.items[threads->active], thread->index);
	threads->all.items[threads->active] = thread;
}

static struct call *last_before(const struct thread *thread, uint64_t serial)
{
	struct call *last = NULL;

	for (const struct lane *lane = thread->lanes; lane < thread->lanes + CONTEXTS; lane++) {
		size_t i = lane->open.count;

		while (i && lane->open.items[i - 1].serial >= serial)
			i--;
		if (i && (!last || lane->open.items[i - 1].serial > last->serial))
			last = &lane->open.items[i - 1];
	}
	return last;
}

struct call *call_outer(const struct lane *lane, struct call *call)
{
	if (likely(lane->thread->open == lane->open.count))
		return call_parent(lane, call);
	return last_before(lane->thread, call->serial);
}

struct call *call_interrupted(const struct lane *lane, struct call *call)
{
	struct call *outer = call->context == CONTEXT_TASK ? NULL : call_outer(lane, call);

	return outer && outer->context != call->context ? outer : NULL;
}

struct call *thread_innermost(const struct thread *thread)
{
	return last_before(thread, UINT64_MAX);
}

static int compare_lanes(const void *left, const void *right)
{
	const struct call *a = (*(struct lane *const *)left)->open.items;
	const struct call *b = (*(struct lane *const *)right)->open.items;

	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return a->task != b->task ? (a->task < b->task ? -1 : 1) : a->context - b->context;
}

struct lane **threads_list_lanes(const struct threads *threads)
{
	ARRAY(struct lane *) list = { 0 };

	for (size_t i = 0; i < threads->active; i++) {
		struct thread *thread = threads->all.items[i];

		for (struct lane *lane = thread->lanes; lane < thread->lanes + CONTEXTS; lane++)
			if (lane->open.count)
				array_push(&list, lane);
	}
	array_sort(&list, compare_lanes);
	array_push(&list, NULL);
	return list.items;
}

static void free_thread(struct thread *thread)
{
	for (struct lane *lane = thread->lanes; lane < thread->lanes + CONTEXTS; lane++) {
		for (size_t i = 0; i < lane->open.count; i++)
			free((void *)lane->open.items[i].entry_values.data);
		array_free(&lane->open);
	}
	array_free(&thread->period.parts);
	free(thread);
}

void threads_free(struct threads *threads)
{
	for (size_t i = 0; i < threads->all.count; i++)
		free_thread(threads->all.items[i]);
	array_free(&threads->all);
	map_free(&threads->by_key);
}
