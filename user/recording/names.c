// SPDX-License-Identifier: GPL-2.0
/* The catalog in a recording: NAMES chunks. */
#include "recording/names.h"

#include <stdlib.h>

#include "base/alloc.h"

#define CHUNK_TARGET (1 << 20)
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

void names_write(struct names_written *written, const struct catalog *catalog,
		 struct chunk_writer *writer)
{
	const struct {
		enum name_field tag;
		uint32_t *id;
		uint32_t last;
		void (*put)(struct buffer *body, const struct catalog *catalog, uint32_t id);
	} kinds[] = {
		{ NAME_FUNC, &written->funcs, catalog_func_count(catalog), put_func },
		{ NAME_STRING, &written->strings, catalog_string_count(catalog), put_string },
		{ NAME_STACK, &written->stacks, catalog_stack_count(catalog), put_stack },
		{ NAME_TASK, &written->tasks, catalog_task_count(catalog), put_task },
	};
	struct buffer payload = { 0 }, body = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		while (*kinds[i].id < kinds[i].last) {
			if (payload.length >= CHUNK_TARGET) {
				chunk_add_buffer(writer, CHUNK_NAMES, &payload);
				payload.length = 0;
			}
			body.length = 0;
			add_varint(&body, ++*kinds[i].id);
			kinds[i].put(&body, catalog, *kinds[i].id);
			add_field(&payload, kinds[i].tag, body.data, body.length);
		}
	}
	if (payload.length)
		chunk_add_buffer(writer, CHUNK_NAMES, &payload);
	buffer_free(&payload);
	buffer_free(&body);
}

static uint32_t resolve_func(struct names *names, uint32_t id)
{
	return map_get(&names->funcs, id) ?:
		       catalog_add_func(names->catalog, &(struct func){ UNKNOWN, "" });
}

static uint32_t resolve_stack(struct names *names, uint32_t id)
{
	return map_get(&names->stacks, id) ?:
		       catalog_add_stack(names->catalog, &(struct stack){ .cut = true });
}

/* Each stand-in has a key of its own, so that two unknown tasks' calls are not paired. */
static uint32_t resolve_task(struct names *names, uint32_t id)
{
	return map_get(&names->tasks, id) ?:
					    catalog_add_task(names->catalog,
							     &(struct task){ .key = ~id, .comm = UNKNOWN });
}

void names_resolve(struct names *names, struct event *event)
{
	if (event->kind == EVENT_ENTRY)
		event->func = resolve_func(names, event->func);
	if (event->stack)
		event->stack = resolve_stack(names, event->stack);
	if (event->task || (event->kind != EVENT_GAP && event->kind != EVENT_BREAK))
		event->task = resolve_task(names, event->task);
}

static void take_func(struct names *names, uint32_t id, struct cursor *body)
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

static void take_text(struct names *names, uint32_t id, struct cursor *body)
{
	char *text = take_string(body);

	if (!body->bad)
		map_set(&names->strings, id, catalog_add_string(names->catalog, text));
	free(text);
}

static void take_source(struct names *names, struct frame *frame, struct cursor *body)
{
	uint32_t place;

	frame->file = map_get(&names->strings, take_bounded(body, UINT32_MAX));
	place = take_bounded(body, UINT32_MAX);
	frame->line = place >> 1;
	frame->inlined = place & 1;
}

static void take_stack(struct names *names, uint32_t id, struct cursor *body)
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

static void take_task(struct names *names, uint32_t id, struct cursor *body)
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

bool names_read(struct names *names, struct cursor payload)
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

void names_free(struct names *names)
{
	map_free(&names->funcs);
	map_free(&names->stacks);
	map_free(&names->tasks);
	map_free(&names->strings);
}
