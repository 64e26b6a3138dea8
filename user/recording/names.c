// SPDX-License-Identifier: GPL-2.0
/* Writes and reads the catalog in a recording: the NAMES chunks. */
#include "recording/names.h"

#include <stdlib.h>

#include "base/alloc.h"

#define UNKNOWN "[unknown]"

static void put_func(struct buffer *body, const struct catalog *catalog, uint32_t id)
{
	add_string(body, catalog_func(catalog, id)->name);
	add_string(body, catalog_func(catalog, id)->module);
	add_varint(body, catalog_func(catalog, id)->space);
}

static bool has_source(const struct stack *stack)
{
	for (const struct frame *frame = stack->frames; frame < stack->frames + stack->count;
	     frame++)
		if (frame->file || frame->line || frame->inlined)
			return true;
	return false;
}

static void put_stack(struct buffer *body, const struct catalog *catalog, uint32_t id)
{
	const struct stack *stack = catalog_stack(catalog, id);
	bool source = has_source(stack);

	add_varint(body, (stack->cut ? STACK_CUT : 0) | (source ? STACK_HAS_SOURCE : 0));
	add_varint(body, stack->count);
	for (const struct frame *frame = stack->frames; frame < stack->frames + stack->count;
	     frame++) {
		add_varint(body, frame->func);
		add_varint(body, frame->offset);
		if (source) {
			add_varint(body, frame->file);
			add_varint(body, (uint32_t)frame->line << 1 | frame->inlined);
		}
	}
}

static void put_string(struct buffer *body, const struct catalog *catalog, uint32_t id)
{
	add_string(body, catalog_string(catalog, id));
}

static void put_task(struct buffer *body, const struct catalog *catalog, uint32_t id)
{
	const struct task *task = catalog_task(catalog, id);

	add_varint(body, task->key);
	add_varint(body, task->pid);
	add_varint(body, task->tid);
	add_string(body, task->comm);
}

static void add_name(struct name_writer *names, enum name_field tag, uint32_t id)
{
	static void (*const put[])(struct buffer *, const struct catalog *, uint32_t) = {
		[NAME_FUNC] = put_func,
		[NAME_STACK] = put_stack,
		[NAME_TASK] = put_task,
		[NAME_STRING] = put_string,
	};

	names->body.length = 0;
	add_varint(&names->body, id);
	put[tag](&names->body, names->catalog, id);
	add_field(&names->payload, tag, names->body.data, names->body.length);
}

void name_writer_flush(struct name_writer *names, struct chunk_writer *writer)
{
	if (names->payload.length)
		chunk_add_buffer(writer, CHUNK_NAMES, &names->payload);
	names->payload.length = 0;
}

static void add_up_to(struct name_writer *names, enum name_field tag, uint32_t last,
		      struct chunk_writer *writer)
{
	while (names->highest[tag] < last) {
		if (names->payload.length >= NAMES_PER_CHUNK)
			name_writer_flush(names, writer);
		add_name(names, tag, ++names->highest[tag]);
	}
}

void name_writer_add_new(struct name_writer *names, struct chunk_writer *writer)
{
	add_up_to(names, NAME_FUNC, catalog_func_count(names->catalog), writer);
	add_up_to(names, NAME_STRING, catalog_string_count(names->catalog), writer);
	add_up_to(names, NAME_STACK, catalog_stack_count(names->catalog), writer);
	add_up_to(names, NAME_TASK, catalog_task_count(names->catalog), writer);
}

static bool is_first_use(struct name_writer *names, enum name_field tag, uint32_t id)
{
	bool *used = array_slot(&names->used[tag], id), first = id && !*used;

	*used = true;
	return first;
}

static void use_name(struct name_writer *names, enum name_field tag, uint32_t id)
{
	if (is_first_use(names, tag, id))
		add_name(names, tag, id);
}

void name_writer_add_used(struct name_writer *names, const struct event *event)
{
	const struct stack *stack;

	use_name(names, NAME_TASK, event->task);
	if (event->kind == EVENT_ENTRY || event->kind == EVENT_HANDOFF)
		use_name(names, NAME_FUNC, event->func);
	if (!is_first_use(names, NAME_STACK, event->stack))
		return;
	stack = catalog_stack(names->catalog, event->stack);
	for (uint32_t i = 0; i < stack->count; i++) {
		use_name(names, NAME_FUNC, stack->frames[i].func);
		use_name(names, NAME_STRING, stack->frames[i].file);
	}
	add_name(names, NAME_STACK, event->stack);
}

void name_writer_forget(struct name_writer *names)
{
	for (size_t tag = 0; tag < ARRAY_SIZE(names->used); tag++)
		array_free(&names->used[tag]);
}

void name_writer_free(struct name_writer *names)
{
	name_writer_forget(names);
	buffer_free(&names->payload);
	buffer_free(&names->body);
}

static uint32_t resolve_func(struct name_reader *names, uint32_t id)
{
	return map_get(&names->funcs, id) ?:
		       catalog_add_func(names->catalog, &(struct func){ UNKNOWN, "" });
}

static uint32_t resolve_stack(struct name_reader *names, uint32_t id)
{
	return map_get(&names->stacks, id) ?:
		       catalog_add_stack(names->catalog, &(struct stack){ .cut = true });
}

/* Each stand-in has a key of its own, so that two unknown tasks' calls are not paired. */
static uint32_t resolve_task(struct name_reader *names, uint32_t id)
{
	return map_get(&names->tasks, id) ?:
					    catalog_add_task(names->catalog,
							     &(struct task){ .key = ~id, .comm = UNKNOWN });
}

void name_reader_resolve(struct name_reader *names, struct event *event)
{
	if (event->kind == EVENT_ENTRY || (event->kind == EVENT_HANDOFF && event->func))
		event->func = resolve_func(names, event->func);
	if (event->stack)
		event->stack = resolve_stack(names, event->stack);
	if (event->task || event->kind <= EVENT_RETURN)
		event->task = resolve_task(names, event->task);
}

static void take_func(struct name_reader *names, uint32_t id, struct cursor *body)
{
	char *name = take_string(body);
	char *module = take_string(body);
	enum space space = take_bounded(body, SPACES - 1);

	if (!body->bad)
		map_set(&names->funcs, id,
			catalog_add_func(names->catalog, &(struct func){ name, module, space }));
	free(name);
	free(module);
}

static void take_text(struct name_reader *names, uint32_t id, struct cursor *body)
{
	char *text = take_string(body);

	if (!body->bad)
		map_set(&names->strings, id, catalog_add_string(names->catalog, text));
	free(text);
}

static void take_source(struct name_reader *names, struct frame *frame, struct cursor *body)
{
	uint32_t place;

	frame->file = map_get(&names->strings, take_bounded(body, UINT32_MAX));
	place = take_bounded(body, UINT32_MAX);
	frame->line = place >> 1;
	frame->inlined = place & 1;
}

static void take_stack(struct name_reader *names, uint32_t id, struct cursor *body)
{
	uint64_t flags = take_varint(body);
	bool cut = flags & STACK_CUT;
	uint32_t count = take_bounded(body, cursor_left(body) / 2);
	struct frame *frames = xcalloc(count, sizeof(*frames));

	for (uint32_t i = 0; i < count; i++) {
		frames[i].func = resolve_func(names, take_bounded(body, UINT32_MAX));
		frames[i].offset = take_bounded(body, UINT32_MAX);
		if (flags & STACK_HAS_SOURCE)
			take_source(names, &frames[i], body);
	}
	if (!body->bad)
		map_set(&names->stacks, id,
			catalog_add_stack(names->catalog, &(struct stack){ frames, count, cut }));
	free(frames);
}

static void take_task(struct name_reader *names, uint32_t id, struct cursor *body)
{
	struct task task;
	char *comm;

	task.key = take_bounded(body, UINT32_MAX);
	task.pid = take_bounded(body, UINT32_MAX);
	task.tid = take_bounded(body, UINT32_MAX);
	task.comm = comm = take_string(body);
	if (!body->bad)
		map_set(&names->tasks, id, catalog_add_task(names->catalog, &task));
	free(comm);
}

bool name_reader_read(struct name_reader *names, struct cursor payload)
{
	struct cursor body;
	uint64_t tag;

	while (take_field(&payload, &tag, &body)) {
		if (tag == NAME_FUNC)
			take_func(names, take_bounded(&body, UINT32_MAX), &body);
		else if (tag == NAME_STACK)
			take_stack(names, take_bounded(&body, UINT32_MAX), &body);
		else if (tag == NAME_TASK)
			take_task(names, take_bounded(&body, UINT32_MAX), &body);
		else if (tag == NAME_STRING)
			take_text(names, take_bounded(&body, UINT32_MAX), &body);
		payload.bad |= body.bad;
	}
	return !payload.bad;
}

void name_reader_free(struct name_reader *names)
{
	map_free(&names->funcs);
	map_free(&names->stacks);
	map_free(&names->tasks);
	map_free(&names->strings);
}
