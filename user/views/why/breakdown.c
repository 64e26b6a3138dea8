// SPDX-License-Identifier: GPL-2.0
/* Sums the parts of the waits inside each outermost call. */
#include "views/why/breakdown.h"

#include "base/alloc.h"
#include "base/message.h"
#include "model/pairing.h"

/* A thread's `view` while it is inside an outermost call. */
struct open_row {
	uint64_t serial; /* the call's */
	wait_part_array parts;
	struct map by_hash;
};

struct splitter {
	struct pairing pairing;
	struct breakdown *breakdown;
	ARRAY(struct frame) frames;
	bool sampled;
};

static struct splitter *splitter_of(struct pairing *pairing)
{
	return container_of(pairing, struct splitter, pairing);
}

/* `func`, unless it is 0, and then that stack. Without offsets, equal names are one stack. */
static uint32_t named_stack(struct splitter *splitter, uint32_t func, uint32_t id)
{
	const struct catalog *catalog = splitter->pairing.catalog;
	struct stack stack = id ? *catalog_stack(catalog, id) : (struct stack){ 0 };

	splitter->frames.count = 0;
	if (func)
		array_push(&splitter->frames, (struct frame){ func });
	for (uint32_t i = 0; i < stack.count; i++)
		array_push(&splitter->frames, (struct frame){ stack.frames[i].func });
	stack.frames = splitter->frames.items;
	stack.count = splitter->frames.count;
	return stack.count ? catalog_add_stack((struct catalog *)catalog, &stack) : 0;
}

static void add_part(struct open_row *row, struct wait_part part)
{
	const uint32_t key[] = { part.task, part.stack, part.behind, part.state };
	uint64_t hash = hash_bytes(0, key, sizeof(key));
	uint32_t id;

	if (!part.ns)
		return;
	for (; (id = map_get(&row->by_hash, hash)); hash++) {
		struct wait_part *sum = &row->parts.items[id - 1];

		if (sum->task == part.task && sum->stack == part.stack &&
		    sum->behind == part.behind && sum->state == part.state) {
			sum->ns += part.ns;
			return;
		}
	}
	array_push(&row->parts, part);
	map_set(&row->by_hash, hash, row->parts.count);
}

static void splitter_enter(struct pairing *pairing UNUSED, struct lane *lane, struct call *call)
{
	struct open_row *row;

	if (lane->thread->open != 1 || call->cause)
		return;
	row = lane->thread->view = xcalloc(1, sizeof(*row));
	row->serial = call->serial;
}

/* Where a part of the sleeper's own has no stack, the recorded calls tell where it waited. */
static void splitter_offcpu(struct pairing *pairing, struct lane *lane, struct call *call,
			    const struct offcpu_period *period)
{
	struct splitter *splitter = splitter_of(pairing);
	struct open_row *row = lane->thread->view;
	struct wait_part rest = { period->duration, period->task };

	if (!row)
		return;
	rest.state = period->kind == OFF_BLOCKED ? WAIT_UNKNOWN : WAIT_RUNNABLE;
	rest.stack = named_stack(splitter, call->func,
				 call_path(pairing->catalog, lane->open.items, call));
	for (size_t i = 0; i < period->parts.count; i++) {
		struct wait_part part = period->parts.items[i];

		part.stack = !part.stack && part.task == period->task ?
				     rest.stack :
				     named_stack(splitter, 0, part.stack);
		add_part(row, part);
		rest.ns -= part.ns;
	}
	add_part(row, rest);
}

static int compare_parts(const void *left, const void *right)
{
	const struct wait_part *a = left, *b = right;

	return a->ns != b->ns ? (a->ns > b->ns ? -1 : 1) : a->state - b->state;
}

static int compare_rows(const void *left, const void *right)
{
	const struct breakdown_row *a = left, *b = right;

	if (a->duration != b->duration)
		return a->duration > b->duration ? -1 : 1;
	return a->start < b->start ? -1 : a->start > b->start;
}

static void keep_slowest(struct breakdown *breakdown)
{
	array_sort(&breakdown->rows, compare_rows);
	while (breakdown->limit && breakdown->rows.count > breakdown->limit)
		free(breakdown->rows.items[--breakdown->rows.count].parts.items);
}

static void add_row(struct splitter *splitter, struct open_row *open, const struct call *call)
{
	struct breakdown_row row = { call->start, call->duration, .func = call->func,
				     .task = call->task, .outcome = call->outcome };
	struct breakdown *breakdown = splitter->breakdown;
	uint64_t running = wait_parts_fit(&open->parts, call->duration);

	add_part(open, (struct wait_part){ running, call->task,
					   named_stack(splitter, call->func, call->stack),
					   .state = WAIT_RUNNING });
	array_sort(&open->parts, compare_parts);
	row.parts.count = row.parts.capacity = open->parts.count;
	if (row.parts.count)
		row.parts.items =
			xmemdup(open->parts.items, row.parts.count * sizeof(struct wait_part));
	array_push(&breakdown->rows, row);
	breakdown->calls++;
	if (breakdown->limit && breakdown->rows.count / 2 > breakdown->limit)
		keep_slowest(breakdown);
}

static void free_open_row(struct pairing *pairing UNUSED, struct lane *lane)
{
	struct open_row *row = lane->thread->view;

	if (!row)
		return;
	array_free(&row->parts);
	map_free(&row->by_hash);
	free(row);
	lane->thread->view = NULL;
}

static void splitter_leave(struct pairing *pairing, struct lane *lane, struct call *call)
{
	struct open_row *row = lane->thread->view;

	if (!row || row->serial != call->serial)
		return;
	if (call->duration || call->outcome == CALL_RETURNED)
		add_row(splitter_of(pairing), row, call);
	free_open_row(pairing, lane);
}

static void splitter_sample(struct pairing *pairing, const struct event *event UNUSED)
{
	splitter_of(pairing)->sampled = true;
}

static int splitter_status(struct pairing *pairing)
{
	if (!splitter_of(pairing)->sampled)
		return 0;
	msg_error("this is a profile of samples, which has no calls to explain");
	msg_hint(
		"'ktrail report' shows it; 'ktrail record --async TARGET' records calls and their waits");
	return -1;
}

static int splitter_end(struct pairing *pairing)
{
	struct breakdown *breakdown = splitter_of(pairing)->breakdown;

	breakdown->run = pairing->run;
	breakdown->catalog = pairing->catalog;
	keep_slowest(breakdown);
	return splitter_status(pairing);
}

static void splitter_destroy(struct pairing *pairing)
{
	pairing_visit(pairing, free_open_row);
	array_free(&splitter_of(pairing)->frames);
	free(splitter_of(pairing));
}

struct sink *breakdown_sink_new(struct breakdown *breakdown)
{
	static const struct pairing_ops ops = {
		.enter = splitter_enter,
		.leave = splitter_leave,
		.offcpu = splitter_offcpu,
		.sample = splitter_sample,
		.status = splitter_status,
		.end = splitter_end,
		.destroy = splitter_destroy,
	};
	struct splitter *splitter = xcalloc(1, sizeof(*splitter));

	splitter->breakdown = breakdown;
	return pairing_init(&splitter->pairing, &ops);
}

void breakdown_free(struct breakdown *breakdown)
{
	for (size_t i = 0; i < breakdown->rows.count; i++)
		array_free(&breakdown->rows.items[i].parts);
	array_free(&breakdown->rows);
}

bool breakdown_is_own(const struct breakdown *breakdown, const struct breakdown_row *row,
		      const struct wait_part *part)
{
	return !part->task || catalog_task(breakdown->catalog, part->task)->key ==
				      catalog_task(breakdown->catalog, row->task)->key;
}
