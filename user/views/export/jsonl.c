// SPDX-License-Identifier: GPL-2.0
/* One JSON object for each sample, and for each call: a tree at a time, callers first. */
#include "views/export/jsonl.h"

#include "base/alloc.h"
#include "base/units.h"
#include "model/merged_tree.h"
#include "model/pairing.h"
#include "views/json.h"
#include "views/value_text.h"

/*
 * Past this many bytes of waiting calls, those that are over go out ahead of their open callers, and
 * without the fates of their hand-offs.
 */
#define WAITING_LIMIT (16 << 20)

struct settled_handoff {
	struct handoff handoff;
	uint64_t merged_with; /* the call that made the other one, or 0 */
	enum fate fate;
};

/* What --async adds to a call. It is the `view` of the call's hand-offs, whose marks are indexes. */
struct links_and_waits {
	struct handoff cause; /* or zeroes */
	ARRAY(struct settled_handoff) handoffs;
	struct buffer waits; /* as JSON */
	size_t users; /* the call's row, and its hand-offs that wait */
};

/* A call that is over owns its values, all in entry_values. */
struct row {
	struct call call;
	struct links_and_waits *async; /* or NULL */
};

/* A lane's has its unprinted calls in the order of their entries. An open call's mark is its index. */
struct queue {
	ARRAY(struct row) rows;
};

struct jsonl {
	struct pairing pairing;
	struct output *output;
	struct queue held; /* behind a call whose hand-offs wait */
	size_t printed; /* of those */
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

static void add_cause(struct buffer *line, const struct row *row)
{
	const struct handoff *cause = row->async && row->async->cause.caller ? &row->async->cause :
									       NULL;

	json_add_word(line, "cause", cause ? "{" : "null");
	if (!cause)
		return;
	json_add_number(line, "id", cause->caller);
	json_add_text(line, "via", via_name(cause->via));
	json_add_number(line, "delay_ns", handoff_delay(cause, row->call.start));
	buffer_putc(line, '}');
}

static void add_func_name(struct buffer *line, const struct catalog *catalog, uint32_t func)
{
	json_add_text(line, "func", func ? catalog_func(catalog, func)->name : NULL);
}

static void add_links_and_waits(struct buffer *line, const struct catalog *catalog,
				const struct links_and_waits *async)
{
	json_add_word(line, "handoffs", "[");
	for (size_t i = 0; i < async->handoffs.count; i++) {
		const struct settled_handoff *item = &async->handoffs.items[i];

		buffer_puts(line, i ? ",{" : "{");
		json_add_text(line, "via", via_name(item->handoff.via));
		add_func_name(line, catalog, item->handoff.func);
		json_add_number(line, "time_ns", item->handoff.time);
		json_add_text(line, "fate", fate_name(item->fate));
		if (item->merged_with)
			json_add_number(line, "merged_with", item->merged_with);
		if (item->handoff.batched)
			json_add_word(line, "batched", "true");
		buffer_putc(line, '}');
	}
	buffer_putc(line, ']');
	json_add_word(line, "waits", "[");
	buffer_add(line, async->waits.data, async->waits.length);
	buffer_putc(line, ']');
}

static void add_wait(struct buffer *text, const struct catalog *catalog,
		     const struct offcpu_period *period)
{
	const struct waker *waker = &period->waker;

	buffer_puts(text, text->length ? ",{" : "{");
	json_add_text(text, "kind", period->kind == OFF_BLOCKED ? "blocked" : "preempted");
	json_add_number(text, "start_ns", period->start);
	json_add_number(text, "duration_ns", period->duration);
	json_add_known(text, "runnable_ns", waker->time, period_runnable(period));
	json_add_word(text, "waker", waker->time ? "{" : "null");
	if (waker->time) {
		add_func_name(text, catalog, waker_func(catalog, waker));
		add_task_members(text, catalog, waker->task, waker->cpu, waker->context);
		json_add_stack(text, catalog, waker->stack);
		buffer_putc(text, '}');
	}
	json_add_wait_parts(text, catalog, &period->parts);
	buffer_putc(text, '}');
}

static void add_call(struct buffer *line, const struct catalog *catalog, const struct row *row)
{
	const struct call *call = &row->call;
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
	json_add_number(line, "id", call->serial);
	add_cause(line, row);
	if (call->entry_values.size) {
		add_result(line, call->entry_values);
		json_add_values(line, call->entry_values);
	}
	if (call->stack)
		json_add_stack(line, catalog, call->stack);
	if (row->async)
		add_links_and_waits(line, catalog, row->async);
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
	json_add_stack(line, pairing->catalog, sample->stack);
	buffer_puts(line, "}\n");
	output_drain(jsonl_of(pairing)->output);
}

static void put_async(struct links_and_waits *async)
{
	if (!async || --async->users)
		return;
	array_free(&async->handoffs);
	buffer_free(&async->waits);
	free(async);
}

static size_t row_size(const struct row *row)
{
	return sizeof(*row) + row->call.entry_values.size +
	       (row->async ? sizeof(*row->async) + row->async->waits.length : 0);
}

static void free_row(struct row *row)
{
	if (row->call.outcome != CALL_OPEN)
		free((void *)row->call.entry_values.data);
	put_async(row->async);
}

static void print_row(struct jsonl *jsonl, struct row *row)
{
	add_call(&jsonl->output->text, jsonl->pairing.catalog, row);
	output_drain(jsonl->output);
	jsonl->waiting -= row_size(row);
	free_row(row);
}

static bool is_settled(const struct row *row)
{
	return !row->async || row->async->users == 1;
}

static void print_held(struct jsonl *jsonl, bool all)
{
	struct queue *held = &jsonl->held;

	while (jsonl->printed < held->rows.count &&
	       (all || is_settled(&held->rows.items[jsonl->printed])))
		print_row(jsonl, &held->rows.items[jsonl->printed++]);
	if (jsonl->printed <= held->rows.count / 2)
		return;
	held->rows.count -= jsonl->printed;
	memmove(held->rows.items, held->rows.items + jsonl->printed,
		held->rows.count * sizeof(struct row));
	jsonl->printed = 0;
}

/* Leaves only the open calls in the lane's queue. */
static void shorten_queue(struct pairing *pairing, struct lane *lane)
{
	struct jsonl *jsonl = jsonl_of(pairing);
	struct queue *queue = lane->view;
	size_t open = 0;

	for (size_t i = 0; i < queue->rows.count; i++) {
		struct row *row = &queue->rows.items[i];

		if (row->call.outcome == CALL_OPEN) {
			lane->open.items[open].mark = open;
			queue->rows.items[open++] = *row;
		} else if (!jsonl->held.rows.count && is_settled(row)) {
			print_row(jsonl, row);
		} else {
			array_push(&jsonl->held.rows, *row);
		}
	}
	queue->rows.count = open;
	if (open) {
		queue->rows.items = xreallocarray(queue->rows.items, open, sizeof(struct row));
		queue->rows.capacity = open;
	}
}

static void free_rows(struct queue *queue, size_t first)
{
	for (size_t i = first; i < queue->rows.count; i++)
		free_row(&queue->rows.items[i]);
	array_free(&queue->rows);
}

static void free_queue(struct pairing *pairing UNUSED, struct lane *lane)
{
	free_rows(lane->view, 0);
	free(lane->view);
	lane->view = NULL;
}

static struct row *row_of(const struct lane *lane, const struct call *call)
{
	return &((struct queue *)lane->view)->rows.items[call->mark];
}

static struct links_and_waits *async_of(const struct lane *lane, const struct call *call)
{
	struct row *row = row_of(lane, call);

	if (!row->async) {
		row->async = xcalloc(1, sizeof(*row->async));
		row->async->users = 1;
	}
	return row->async;
}

static void jsonl_enter(struct pairing *pairing, struct lane *lane, struct call *call)
{
	const struct handoff *cause = pairing_cause(pairing, call);
	struct queue *queue = lane->view ?: xcalloc(1, sizeof(*queue));

	lane->view = queue;
	call->mark = queue->rows.count;
	array_push(&queue->rows, (struct row){ *call });
	if (cause)
		async_of(lane, call)->cause = *cause;
	if (jsonl_of(pairing)->waiting > WAITING_LIMIT) {
		pairing_visit(pairing, shorten_queue);
		print_held(jsonl_of(pairing), true);
	}
}

static void jsonl_leave(struct pairing *pairing, struct lane *lane, struct call *call)
{
	struct jsonl *jsonl = jsonl_of(pairing);
	struct values values = call_values(call, &jsonl->values);
	struct row *row = row_of(lane, call);

	values.data = values.size ? xmemdup(values.data, values.size) : NULL;
	row->call = *call;
	row->call.entry_values = values;
	jsonl->waiting += row_size(row);
	if (!call_parent(lane, call)) {
		shorten_queue(pairing, lane);
		free_queue(pairing, lane);
	}
}

static void jsonl_offcpu(struct pairing *pairing, struct lane *lane, struct call *call,
			 const struct offcpu_period *period)
{
	if (pairing->run->async)
		add_wait(&async_of(lane, call)->waits, pairing->catalog, period);
}

static void jsonl_handoff(struct pairing *pairing UNUSED, struct lane *lane, struct call *call,
			  struct handoff *handoff)
{
	struct links_and_waits *async = async_of(lane, call);

	handoff->view = async;
	handoff->mark = async->handoffs.count;
	array_push(&async->handoffs, (struct settled_handoff){ *handoff, .fate = FATE_UNKNOWN });
	async->users++;
}

static void jsonl_fate(struct pairing *pairing, struct handoff *handoff, enum fate fate,
		       const struct handoff *other)
{
	struct links_and_waits *async = handoff->view;

	async->handoffs.items[handoff->mark] =
		(struct settled_handoff){ *handoff, other ? other->caller : 0, fate };
	put_async(async);
	print_held(jsonl_of(pairing), false);
}

static void jsonl_forget(struct handoff *handoff)
{
	put_async(handoff->view);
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
	free_rows(&jsonl_of(pairing)->held, jsonl_of(pairing)->printed);
	buffer_free(&jsonl_of(pairing)->values);
	free(jsonl_of(pairing));
}

struct sink *jsonl_sink_new(struct output *output)
{
	static const struct pairing_ops ops = {
		.enter = jsonl_enter,
		.leave = jsonl_leave,
		.offcpu = jsonl_offcpu,
		.handoff = jsonl_handoff,
		.fate = jsonl_fate,
		.forget = jsonl_forget,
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
