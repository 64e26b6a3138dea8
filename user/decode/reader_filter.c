// SPDX-License-Identifier: GPL-2.0
/* Filters calls as they are read, for --count and for readers of standing hooks. */
#include "decode/reader_filter.h"

_Static_assert(KTRAIL_MAX_DEPTH <= 128, "a lane's open calls are the bits of one integer");

void reader_filter_release(struct reader_filter *filter)
{
	array_free(&filter->tasks);
	array_free(&filter->threads);
	map_free(&filter->thread_by_key);
}

void reader_filter_forget_before(struct reader_filter *filter, uint64_t horizon)
{
	filter->horizon = horizon;
	filter->open_lanes = 0;
	for (size_t i = 0; i < filter->threads.count; i++)
		filter->threads.items[i] =
			(struct reader_filter_thread){ .key = filter->threads.items[i].key };
}

static bool is_own(const struct reader_filter *filter, const struct task *task)
{
	return (filter->own_pid && task->pid == filter->own_pid) ||
	       (filter->own_comm && !strcmp(task->comm, filter->own_comm));
}

static const struct reader_filter_task *meet_task(struct reader_filter *filter, uint32_t id)
{
	struct reader_filter_task *known = array_slot(&filter->tasks, id);
	const struct task *task;

	if (likely(known->thread))
		return known;
	task = catalog_task(filter->catalog, id);
	known->wanted =
		!is_own(filter, task) &&
		(!filter->task_filter || task_filter_matches_task(filter->task_filter, task));
	known->thread = map_get(&filter->thread_by_key, task->key);
	if (!known->thread) {
		array_push(&filter->threads, (struct reader_filter_thread){ .key = task->key });
		known->thread = filter->threads.count;
		map_set(&filter->thread_by_key, task->key, known->thread);
	}
	return known;
}

static void set_open(struct reader_filter *filter, unsigned __int128 *lane, unsigned __int128 open)
{
	filter->open_lanes += !!open - !!*lane;
	*lane = open;
}

static bool wants_entry(const struct reader_filter *filter, const struct reader_filter_task *task,
			const struct event *event)
{
	if (!filter->task_filter)
		return task->wanted;
	if (event->context != CONTEXT_TASK && task_filter_names_tasks(filter->task_filter))
		return false;
	return task->wanted && task_filter_matches_cpu(filter->task_filter, event->cpu);
}

static bool has_open(const struct reader_filter_thread *thread)
{
	for (int context = 0; context < CONTEXTS; context++)
		if (thread->open[context])
			return true;
	return false;
}

void reader_filter_forget_tasks(struct reader_filter *filter)
{
	size_t count = 0;

	array_free(&filter->tasks);
	map_free(&filter->thread_by_key);
	for (size_t i = 0; i < filter->threads.count; i++) {
		if (!has_open(&filter->threads.items[i]))
			continue;
		filter->threads.items[count++] = filter->threads.items[i];
		map_set(&filter->thread_by_key, filter->threads.items[i].key, count);
	}
	filter->threads.count = count;
}

static bool pass_call(struct reader_filter *filter, const struct reader_filter_task *task,
		      struct event *event)
{
	struct reader_filter_thread *thread = &filter->threads.items[task->thread - 1];
	unsigned __int128 *lane = &thread->open[event->context];
	unsigned __int128 bit = (unsigned __int128)1 << event->depth;
	unsigned __int128 outer = *lane & (bit - 1);
	bool was_open = *lane & bit, outermost;

	set_open(filter, lane, outer);
	if (event->kind == EVENT_RETURN)
		return was_open;
	outermost = !thread->work_follows && (filter->graph ? !has_open(thread) : !outer);
	thread->work_follows = false;
	if (!wants_entry(filter, task, event) || (outermost && reader_filter_full(filter)))
		return false;
	if (event->time < filter->horizon) {
		filter->too_old++;
		return false;
	}
	set_open(filter, lane, outer | bit);
	filter->outermost += outermost;
	filter->calls++;
	if (filter->no_stacks)
		event->stack = 0;
	return true;
}

static bool pass_mark(struct reader_filter *filter, const struct reader_filter_task *task,
		      const struct event *event)
{
	struct reader_filter_thread *thread = &filter->threads.items[task->thread - 1];
	bool was_open = has_open(thread);

	if (event->kind == EVENT_WORK)
		return thread->work_follows = true;
	for (int context = 0; event->kind == EVENT_EXIT && context < CONTEXTS; context++)
		set_open(filter, &thread->open[context], 0);
	return was_open || (event->kind == EVENT_GAP && task->wanted &&
			    !reader_filter_full(filter) && event->time >= filter->horizon);
}

static bool pass(struct reader_filter *filter, struct event *event)
{
	if (event->kind >= EVENT_FATE && event->kind <= EVENT_BEHIND)
		return true;
	if (!event->task)
		return event->time >= filter->horizon &&
		       (!reader_filter_full(filter) || filter->open_lanes);
	if (event->kind == EVENT_ENTRY || event->kind == EVENT_RETURN)
		return pass_call(filter, meet_task(filter, event->task), event);
	return pass_mark(filter, meet_task(filter, event->task), event);
}

size_t reader_filter_apply(struct reader_filter *filter, struct event *events, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (pass(filter, &events[i]))
			events[kept++] = events[i];
	return kept;
}
