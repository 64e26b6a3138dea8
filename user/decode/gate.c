// SPDX-License-Identifier: GPL-2.0
/* Chooses calls in the reader. */
#include "decode/gate.h"

_Static_assert(KTRAIL_MAX_DEPTH <= 128, "a lane's open calls are the bits of one integer");

void gate_release(struct gate *gate)
{
	array_free(&gate->tasks);
	array_free(&gate->threads);
	map_free(&gate->thread_by_key);
}

void gate_forget_before(struct gate *gate, uint64_t horizon)
{
	gate->horizon = horizon;
	gate->open_lanes = 0;
	for (size_t i = 0; i < gate->threads.count; i++)
		gate->threads.items[i] = (struct gate_thread){ .key = gate->threads.items[i].key };
}

static bool is_own(const struct gate *gate, const struct task *task)
{
	return (gate->own_pid && task->pid == gate->own_pid) ||
	       (gate->own_comm && !strcmp(task->comm, gate->own_comm));
}

static const struct gate_task *meet_task(struct gate *gate, uint32_t id)
{
	struct gate_task *known = array_slot(&gate->tasks, id);
	const struct task *task;

	if (likely(known->thread))
		return known;
	task = catalog_task(gate->catalog, id);
	known->wanted = !is_own(gate, task) && (!gate->whom || whom_matches_task(gate->whom, task));
	known->thread = map_get(&gate->thread_by_key, task->key);
	if (!known->thread) {
		array_push(&gate->threads, (struct gate_thread){ .key = task->key });
		known->thread = gate->threads.count;
		map_set(&gate->thread_by_key, task->key, known->thread);
	}
	return known;
}

static void set_open(struct gate *gate, unsigned __int128 *lane, unsigned __int128 open)
{
	gate->open_lanes += !!open - !!*lane;
	*lane = open;
}

static bool wants_entry(const struct gate *gate, const struct gate_task *task,
			const struct event *event)
{
	if (!gate->whom)
		return task->wanted;
	if (event->context != CONTEXT_TASK && whom_filters_tasks(gate->whom))
		return false;
	return task->wanted && whom_matches_cpu(gate->whom, event->cpu);
}

static bool has_open(const struct gate_thread *thread)
{
	for (int context = 0; context < CONTEXTS; context++)
		if (thread->open[context])
			return true;
	return false;
}

void gate_forget_tasks(struct gate *gate)
{
	size_t count = 0;

	array_free(&gate->tasks);
	map_free(&gate->thread_by_key);
	for (size_t i = 0; i < gate->threads.count; i++) {
		if (!has_open(&gate->threads.items[i]))
			continue;
		gate->threads.items[count++] = gate->threads.items[i];
		map_set(&gate->thread_by_key, gate->threads.items[i].key, count);
	}
	gate->threads.count = count;
}

static bool pass_call(struct gate *gate, const struct gate_task *task, struct event *event)
{
	struct gate_thread *thread = &gate->threads.items[task->thread - 1];
	unsigned __int128 *lane = &thread->open[event->context];
	unsigned __int128 bit = (unsigned __int128)1 << event->depth;
	unsigned __int128 outer = *lane & (bit - 1);
	bool was_open = *lane & bit, outermost;

	set_open(gate, lane, outer);
	if (event->kind == EVENT_RETURN)
		return was_open;
	outermost = gate->graph ? !has_open(thread) : !outer;
	if (!wants_entry(gate, task, event) || (outermost && gate_full(gate)))
		return false;
	if (event->time < gate->horizon) {
		gate->too_old++;
		return false;
	}
	set_open(gate, lane, outer | bit);
	gate->outermost += outermost;
	gate->calls++;
	if (gate->no_stacks)
		event->stack = 0;
	return true;
}

static bool pass_mark(struct gate *gate, const struct gate_task *task, const struct event *event)
{
	struct gate_thread *thread = &gate->threads.items[task->thread - 1];
	bool was_open = has_open(thread);

	for (int context = 0; event->kind == EVENT_EXIT && context < CONTEXTS; context++)
		set_open(gate, &thread->open[context], 0);
	return was_open || (event->kind == EVENT_GAP && task->wanted && !gate_full(gate) &&
			    event->time >= gate->horizon);
}

static bool pass(struct gate *gate, struct event *event)
{
	if (!event->task)
		return event->time >= gate->horizon && (!gate_full(gate) || gate->open_lanes);
	if (event->kind == EVENT_ENTRY || event->kind == EVENT_RETURN)
		return pass_call(gate, meet_task(gate, event->task), event);
	return pass_mark(gate, meet_task(gate, event->task), event);
}

size_t gate_filter(struct gate *gate, struct event *events, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (pass(gate, &events[i]))
			events[kept++] = events[i];
	return kept;
}
