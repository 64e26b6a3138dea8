// SPDX-License-Identifier: GPL-2.0
/* Reads the shadow stacks in a crash dump: the calls that each task had in flight. */
#include "dump/tasks.h"

#define MOST_TASKS (1U << 20)

static struct dump_task task_at(struct dump *dump, uint64_t shadow)
{
	const typeof(dump->described.shadow) *is = &dump->described.shadow;

	return (struct dump_task){ shadow, .name.key = dump_get(dump, shadow, is->key),
				   .cpu = dump_get(dump, shadow, is->cpu),
				   .dead = dump_get(dump, shadow, is->orphan) };
}

static void name_task(struct dump *dump, struct dump_task *task)
{
	const typeof(dump->described.shadow) *is = &dump->described.shadow;
	const uint64_t address = dump_get(dump, task->shadow, is->task);

	/* Its CPU was stopped as it took the shadow stack. */
	if (!address)
		return;
	task->name.pid = dump_get(dump, address, is->pid);
	task->name.tid = dump_get(dump, address, is->tid);
	dump_read(dump, address + is->comm.offset, task->name.comm, KTRAIL_COMM_LEN - 1);
}

void dump_tasks_read(struct dump *dump, dump_task_array *tasks)
{
	const typeof(dump->described.shadow) *is = &dump->described.shadow;
	const uint64_t index = dump_get(dump, is->pool, is->index);
	const uint64_t count = index ? dump_get(dump, is->pool, is->count) : 0;

	dump_check(dump, count <= MOST_TASKS && is->per_page, "the number of tasks");
	for (uint64_t id = 0; id < count && !dump->failed; id++) {
		const uint64_t page = dump_get_element(dump, index, is->pages, id / is->per_page);
		const uint64_t item = page ? dump_pointer(dump, page, id % is->per_page) : 0;
		struct dump_task task;

		if (!item)
			continue;
		task = task_at(dump, item + is->item);
		if (!task.dead && !dump_get(dump, item, is->owner))
			continue;
		name_task(dump, &task);
		array_push(tasks, task);
	}
}

struct dump_task dump_task_crashed(struct dump *dump)
{
	struct dump_task task = task_at(dump, dump->described.shadow.crashed);

	task.dead = false;
	return task;
}

uint32_t dump_task_open_count(struct dump *dump, const struct dump_task *task, uint32_t session,
			      uint32_t context)
{
	const uint64_t count = dump_get_element(dump, task->shadow, dump->described.shadow.open,
						session * KTRAIL_CONTEXTS + context);

	return task->dead ? 0 : MIN(count, KTRAIL_MAX_DEPTH);
}

/* User functions take no frames, and lie outside all that do. */
void dump_task_open_calls(struct dump *dump, const struct dump_task *task, uint32_t session,
			  uint32_t context, struct open_calls *calls)
{
	const typeof(dump->described.shadow) *is = &dump->described.shadow;
	uint64_t depth = dump_get(dump, task->shadow, is->depth);
	uint32_t left = dump_task_open_count(dump, task, session, context);

	*calls = (struct open_calls){ left };
	if (!dump_check(dump, depth <= KTRAIL_MAX_DEPTH, "the depth of a shadow stack"))
		return;
	while (left && depth--) {
		const uint64_t frame = dump_element(task->shadow, is->frames, depth);

		if (dump_get(dump, frame, is->sessions) >> session & 1 &&
		    dump_get(dump, frame, is->context) == context)
			calls->labels[--left] =
				dump_get_element(dump, task->shadow, is->labels, depth);
	}
}
