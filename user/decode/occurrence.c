// SPDX-License-Identifier: GPL-2.0
/* Names the tasks and stacks in the key of a profile's sample or sum. */
#include "decode/occurrence.h"

#include <stdio.h>

#include "base/alloc.h"
#include "base/message.h"
#include "decode/tables.h"
#include "model/call.h"

static uint32_t add_task(struct names *names, const struct ktrail_task_stacks *given)
{
	struct ktrail_task_record record = { .key = given->tid,
					     .pid = given->pid,
					     .tid = given->tid };

	memcpy(record.comm, given->comm, sizeof(record.comm));
	if (given->context) {
		record.key = -given->context;
		snprintf(record.comm, sizeof(record.comm), "[%s]",
			 context_name(given->context % CONTEXTS));
	}
	return names_task(names, &record);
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

static int read_party(struct names *names, const struct ktrail_key_part *part, uint32_t label,
		      struct party *party)
{
	const struct ktrail_task_stacks *given = (const void *)part->bytes;
	uint32_t func;

	if (part->size < sizeof(*given))
		return msg_error("the module sent a damaged sample");
	party->task = add_task(names, given);
	if (!given->stack)
		return 0;
	party->kernel_stack = names_stack(names, given->stack);
	if (!party->kernel_stack || (label && !(func = names_func(names, label))))
		return -1;
	if (label)
		party->kernel_stack = add_innermost(names->catalog, func, party->kernel_stack);
	return 0;
}

int occurrence_event(struct names *names, const struct ktrail_key *key, size_t size,
		     const struct occurrence *figures, struct event *event)
{
	struct occurrence *occurrence = names_scratch(names, sizeof(*occurrence));
	const struct ktrail_key_part *part = NULL;
	struct party *party = &occurrence->party;

	*occurrence = *figures;
	occurrence->flags = key->flags;
	event->kind = EVENT_OCCURRENCE;
	event->occurrence = occurrence;
	while ((part = key_next_part(key, size, part))) {
		if (part->kind == KTRAIL_KEY_WAKER)
			party = &occurrence->waker;
		if (part->kind == KTRAIL_KEY_USER_STACK && party->task)
			party->user_stack =
				user_stacks_name(&names->user, part->bytes, part->size,
						 catalog_task(names->catalog, party->task)->pid,
						 event->time, occurrence->count);
		else if ((part->kind == KTRAIL_KEY_TASK || part->kind == KTRAIL_KEY_WAKER) &&
			 read_party(names, part, key->label, party))
			return -1;
	}
	return 0;
}
