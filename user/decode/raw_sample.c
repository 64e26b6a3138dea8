// SPDX-License-Identifier: GPL-2.0
/* Decodes the samples that the module takes for profiles, and names their tasks and stacks. */
#include "decode/raw_sample.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/message.h"
#include "decode/tables.h"
#include "model/call.h"

static uint32_t add_task(struct id_resolver *ids, const struct ktrail_task_stacks *given)
{
	struct ktrail_task record = { .key = given->tid, .pid = given->pid, .tid = given->tid };

	memcpy(record.comm, given->comm, sizeof(record.comm));
	if (given->context) {
		record.key = -given->context;
		snprintf(record.comm, sizeof(record.comm), "[%s]",
			 context_name(given->context % CONTEXTS));
	}
	return id_resolver_task(ids, &record);
}

/* The function that a profile counts the calls of is not among its own callers. */
static uint32_t add_innermost(struct catalog *catalog, uint32_t func, uint32_t callers)
{
	struct stack stack = *catalog_stack(catalog, callers);
	struct frame *frames = xcalloc(stack.count + 1, sizeof(*frames));
	uint32_t id;

	frames[0].func = func;
	memcpy(frames + 1, stack.frames, stack.count++ * sizeof(*frames));
	stack.frames = frames;
	id = catalog_add_stack(catalog, &stack);
	free(frames);
	return id;
}

static int read_task_stacks(struct id_resolver *ids, const struct ktrail_key_part *part,
			    uint32_t label, struct task_stacks *task_stacks)
{
	const struct ktrail_task_stacks *given = (const void *)part->bytes;
	uint32_t func;

	if (part->size < sizeof(*given))
		return msg_error("the module sent a damaged sample");
	task_stacks->task = add_task(ids, given);
	if (!given->stack)
		return 0;
	task_stacks->kernel_stack = id_resolver_stack(ids, given->stack);
	if (!task_stacks->kernel_stack || (label && !(func = id_resolver_func(ids, label))))
		return -1;
	if (label)
		task_stacks->kernel_stack =
			add_innermost(ids->catalog, func, task_stacks->kernel_stack);
	return 0;
}

int raw_sample_event(struct id_resolver *ids, const struct ktrail_key *key, size_t size,
		     const struct raw_sample *figures, struct event *event)
{
	struct raw_sample *raw_sample = id_resolver_scratch(ids, sizeof(*raw_sample));
	const struct ktrail_key_part *part = NULL;
	struct task_stacks *task_stacks = &raw_sample->own;

	*raw_sample = *figures;
	raw_sample->flags = key->flags;
	event->kind = EVENT_RAW_SAMPLE;
	event->raw_sample = raw_sample;
	while ((part = key_next_part(key, size, part))) {
		if (part->kind == KTRAIL_KEY_WAKER)
			task_stacks = &raw_sample->waker;
		if (part->kind == KTRAIL_KEY_USER_STACK && task_stacks->task)
			task_stacks->user_stack =
				user_stacks_name(&ids->user, part->bytes, part->size,
						 catalog_task(ids->catalog, task_stacks->task)->pid,
						 event->time, raw_sample->count);
		else if ((part->kind == KTRAIL_KEY_TASK || part->kind == KTRAIL_KEY_WAKER) &&
			 read_task_stacks(ids, part, key->label, task_stacks))
			return -1;
	}
	return 0;
}
