// SPDX-License-Identifier: GPL-2.0
/* One JSON object for each sample, and for each call: a tree at a time, callers first. */
#include "views/export/jsonl.h"

#include "base/alloc.h"
#include "base/units.h"
#include "model/merged_tree.h"
#include "model/pairing.h"
#include "views/json.h"
#include "views/value_text.h"

/* Past this many bytes of waiting calls, those that are over go out ahead of their open callers. */
#define WAITING_LIMIT (16 << 20)

/*
 * A lane's unprinted calls in the order of their entries. An open call's mark is its index. One
 * that is over owns its values, all in entry_values.
 */
struct queue {
	ARRAY(struct call) calls;
};

struct jsonl {
	struct pairing pairing;
	struct output *output;
	size_t waiting;
	struct buffer values;
};

static struct jsonl *jsonl_of(struct pairing *pairing)
{
	return container_of(pairing, struct jsonl, pairing);
}

static void add_task_members(struct buffer *line, const struct catalog *catalog, uint32_t id,
			     uint32_t cpu, enum context context)
{
	const struct task *task = id ? catalog_task(catalog, id) : &(struct task){ 0 };

	json_add_number(line, "pid", task->pid);
	json_add_number(line, "tid", task->tid);
	json_add_text(line, "comm", task->comm);
	json_add_number(line, "cpu", cpu);
	json_add_text(line, "context", context_name(context));
}

/* Of "-ENOENT" and of "ERR_PTR(-ENOENT)" alike. */
static void add_error(struct buffer *line, const char *text)
{
	const char *start = strchr(text, '-') ?: text;
	char *name = xstrndup(start, strcspn(start, ")"));

	json_add_text(line, "error", name);
	free(name);
}

/* Scripts compare a result with numbers, so an error is one here, and has its name beside it. */
static void add_result(struct buffer *line, struct values values)
{
	struct value value;

	while (values_next(&values, &value)) {
		if (!(value.flags & VALUE_RESULT))
			continue;
		if (value.flags & VALUE_ERROR) {
			add_error(line, value.text);
			value.type = VALUE_SIGNED;
		}
		json_add_word(line, "retval", "");
		value_add_json(line, &value);
		return;
	}
}

static void add_call(struct buffer *line, const struct catalog *catalog, const struct call *call)
{
	bool timed = call->outcome == CALL_RETURNED;

	buffer_putc(line, '{');
	json_add_func(line, catalog_func(catalog, call->func));
	add_task_members(line, catalog, call->task, call->cpu, call->context);
	json_add_number(line, "depth", call->depth);
	json_add_number(line, "start_ns", call->start);
	json_add_known(line, "duration_ns", timed, call->duration);
	json_add_known(line, "self_ns", timed, call->self);
	json_add_known(line, "offcpu_ns", timed, call_offcpu(call));
	json_add_known(line, "preempted_ns", timed, call->off[OFF_PREEMPTED]);
	json_add_known(line, "self_offcpu_ns", timed, call_self_offcpu(call));
	json_add_text(line, "outcome", outcome_name(call->outcome));
	if (call->entry_values.size) {
		add_result(line, call->entry_values);
		json_add_values(line, call->entry_values);
	}
	if (call->stack)
		json_add_stack(line, catalog, call->stack);
	buffer_puts(line, "}\n");
}

static void jsonl_sample(struct pairing *pairing, const struct event *sample)
{
	struct buffer *line = &jsonl_of(pairing)->output->text;

	buffer_putc(line, '{');
	json_add_text(line, "profile", pairing->run->profile_kind);
	add_task_members(line, pairing->catalog, sample->task, sample->cpu, sample->context);
	json_add_number(line, "time_ns", sample->time);
	json_add_number(line, "count", sample->count);
	json_add_word(line, "weight", format_fixed(sample->weight, sample->decimals).text);
	if (sample->baseline)
		json_add_word(line, "baseline", "true");
	if (sample->continued)
		json_add_word(line, "continued", "true");
	json_add_text(line, "unit", pairing->run->unit);
	if (sample->stack)
		json_add_stack(line, pairing->catalog, sample->stack);
	else
		json_add_word(line, "stack", "[]");
	buffer_puts(line, "}\n");
	output_drain(jsonl_of(pairing)->output);
}

static void empty_queue(struct jsonl *jsonl, struct queue *queue, bool print)
{
	for (size_t i = 0; i < queue->calls.count; i++) {
		const struct call *call = &queue->calls.items[i];

		if (call->outcome == CALL_OPEN)
			continue;
		if (print) {
			add_call(&jsonl->output->text, jsonl->pairing.catalog, call);
			output_drain(jsonl->output);
		}
		jsonl->waiting -= sizeof(*call) + call->entry_values.size;
		free((void *)call->entry_values.data);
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
	empty_queue(jsonl_of(pairing), lane->view, true);
	for (size_t i = 0; i < lane->open.count; i++)
		enqueue(lane->view, &lane->open.items[i]);
}

static void free_queue(struct pairing *pairing, struct lane *lane)
{
	empty_queue(jsonl_of(pairing), lane->view, false);
	free(lane->view);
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
	struct jsonl *jsonl = jsonl_of(pairing);
	struct values values = call_values(call, &jsonl->values);
	struct queue *queue = lane->view;

	values.data = values.size ? xmemdup(values.data, values.size) : NULL;
	queue->calls.items[call->mark] = *call;
	queue->calls.items[call->mark].entry_values = values;
	jsonl->waiting += sizeof(*call) + values.size;
	if (!call_parent(lane, call)) {
		empty_queue(jsonl, queue, true);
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
	buffer_free(&jsonl_of(pairing)->values);
	free(jsonl_of(pairing));
}

struct sink *jsonl_sink_new(struct output *output)
{
	static const struct pairing_ops ops = {
		.enter = jsonl_enter,
		.leave = jsonl_leave,
		.sample = jsonl_sample,
		.status = jsonl_status,
		.idle = jsonl_flush,
		.end = jsonl_flush,
		.destroy = jsonl_destroy,
	};
	struct jsonl *jsonl = xcalloc(1, sizeof(*jsonl));

	jsonl->output = output;
	return pairing_init(&jsonl->pairing, &ops);
}
