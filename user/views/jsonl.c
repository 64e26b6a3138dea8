// SPDX-License-Identifier: GPL-2.0
/* One JSON object for each call, a tree at a time, callers before callees. */
#include "views/jsonl.h"

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"
#include "model/pairing.h"

/* Past this many waiting calls, those that are over go out ahead of their open callers. */
#define WAITING_LIMIT 131072

/* A lane's unprinted calls in the order of their entries. An open call's mark is its place. */
struct queue {
	ARRAY(struct call) calls;
};

struct jsonl {
	struct pairing pairing;
	struct output *output;
	size_t waiting; /* calls that are over */
};

static struct jsonl *jsonl_of(struct pairing *pairing)
{
	return container_of(pairing, struct jsonl, pairing);
}

static void add_text(struct buffer *line, const char *key, const char *value)
{
	buffer_puts(line, key);
	text_add_json(line, value);
}

static void add_number(struct buffer *line, const char *key, uint64_t value)
{
	buffer_puts(line, key);
	buffer_puts(line, format_number(value).text);
}

static void add_stack(struct buffer *line, const struct catalog *catalog, uint32_t id)
{
	const struct stack *stack = catalog_stack(catalog, id);

	buffer_puts(line, ",\"stack\":[");
	for (uint32_t i = 0; i < stack->count; i++)
		add_text(line, i ? "," : "", catalog_func(catalog, stack->frames[i].func)->name);
	buffer_puts(line, stack->cut ? "],\"stack_cut\":true" : "]");
}

static void add_call(struct buffer *line, const struct catalog *catalog, const struct call *call)
{
	const struct func *func = catalog_func(catalog, call->func);
	const struct task *task = catalog_task(catalog, call->task);

	add_text(line, "{\"func\":", func->name);
	add_text(line, ",\"module\":", *func->module ? func->module : NULL);
	add_number(line, ",\"pid\":", task->pid);
	add_number(line, ",\"tid\":", task->tid);
	add_text(line, ",\"comm\":", task->comm);
	add_number(line, ",\"cpu\":", call->cpu);
	add_text(line, ",\"context\":", context_name(call->context));
	add_number(line, ",\"depth\":", call->depth);
	add_number(line, ",\"start_ns\":", call->start);
	if (call->outcome == CALL_RETURNED)
		add_number(line, ",\"duration_ns\":", call->duration);
	else
		buffer_puts(line, ",\"duration_ns\":null");
	add_text(line, ",\"outcome\":", outcome_name(call->outcome));
	if (call->stack)
		add_stack(line, catalog, call->stack);
	buffer_puts(line, "}\n");
}

static void print_finished(struct pairing *pairing, struct lane *lane)
{
	struct jsonl *jsonl = jsonl_of(pairing);
	struct queue *queue = lane->view;

	for (size_t i = 0; i < queue->calls.count; i++) {
		if (queue->calls.items[i].outcome == CALL_OPEN)
			continue;
		add_call(&jsonl->output->text, pairing->catalog, &queue->calls.items[i]);
		output_drain(jsonl->output);
		jsonl->waiting--;
	}
	array_free(&queue->calls);
}

static void enqueue(struct queue *queue, struct call *call)
{
	call->mark = queue->calls.count;
	array_push(&queue->calls, *call);
}

static void shorten_queue(struct pairing *pairing, struct lane *lane)
{
	print_finished(pairing, lane);
	for (size_t i = 0; i < lane->open.count; i++)
		enqueue(lane->view, &lane->open.items[i]);
}

static void free_queue(struct pairing *pairing UNUSED, struct lane *lane)
{
	struct queue *queue = lane->view;

	array_free(&queue->calls);
	free(queue);
	lane->view = NULL;
}

static void jsonl_enter(struct pairing *pairing, struct lane *lane, struct call *call)
{
	if (!lane->view)
		lane->view = xcalloc(1, sizeof(struct queue));
	enqueue(lane->view, call);
	if (jsonl_of(pairing)->waiting > WAITING_LIMIT)
		pairing_visit(pairing, shorten_queue);
}

static void jsonl_leave(struct pairing *pairing, struct lane *lane, struct call *call)
{
	struct queue *queue = lane->view;

	queue->calls.items[call->mark] = *call;
	jsonl_of(pairing)->waiting++;
	if (!call_parent(lane, call)) {
		print_finished(pairing, lane);
		free_queue(pairing, lane);
	}
}

static int jsonl_status(struct pairing *pairing)
{
	return jsonl_of(pairing)->output->status;
}

static int jsonl_flush(struct pairing *pairing)
{
	return output_flush(jsonl_of(pairing)->output);
}

static void jsonl_destroy(struct pairing *pairing)
{
	pairing_visit(pairing, free_queue);
	free(jsonl_of(pairing));
}

struct sink *jsonl_sink_new(struct output *output)
{
	static const struct pairing_ops ops = {
		.enter = jsonl_enter,
		.leave = jsonl_leave,
		.status = jsonl_status,
		.idle = jsonl_flush,
		.end = jsonl_flush,
		.destroy = jsonl_destroy,
	};
	struct jsonl *jsonl = xcalloc(1, sizeof(*jsonl));

	jsonl->output = output;
	return pairing_init(&jsonl->pairing, &ops);
}
