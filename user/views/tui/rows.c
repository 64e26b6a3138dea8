// SPDX-License-Identifier: GPL-2.0
/* Builds the rows of the browser's call tree. The mark of a call or a hand-off is its row. */
#include "views/tui/rows.h"

#include "base/alloc.h"
#include "base/message.h"
#include "base/units.h"
#include "model/pairing.h"
#include "views/tree/link_text.h"
#include "views/value_text.h"

struct row_builder {
	struct pairing pairing;
	struct rows *rows;
	struct columns columns;
	struct buffer text;
};

static struct row_builder *builder_of(struct pairing *pairing)
{
	return container_of(pairing, struct row_builder, pairing);
}

static uint32_t add_row(struct rows *rows, const struct row *like)
{
	uint32_t id = rows->count++;
	struct row *row, *parent;

	if (id == UINT32_MAX)
		die("rows have 32-bit numbers; choose a part with --since and --until");
	if (id / ROWS_PER_CHUNK == rows->chunks.count)
		array_push(&rows->chunks, store_take(&rows->store, ROWS_PER_CHUNK * sizeof(*row)));
	row = rows_at(rows, id);
	*row = *like;
	row->pairs = row->text ? text_pairs(row->text) : 0;
	if (!id)
		return 0;
	parent = rows_at(rows, row->parent);
	row->level = parent->level + 1;
	if (parent->first) {
		row->previous = rows_at(rows, parent->first)->previous;
		rows_at(rows, row->previous)->next = id;
	} else {
		parent->first = id;
	}
	rows_at(rows, parent->first)->previous = id;
	return id;
}

static void add_root(struct rows *rows, const struct catalog *catalog)
{
	rows->catalog = catalog;
	rows->count = 0;
	add_row(rows, &(struct row){ 0 });
}

static void take_text(struct row_builder *builder, uint32_t id)
{
	struct row *row = rows_at(builder->rows, id);
	size_t length = builder->text.length;

	builder->text.length = 0;
	row->text =
		memcpy(store_take(&builder->rows->store, length + 1), builder->text.data, length);
	row->pairs = text_pairs(row->text);
}

static int builder_begin(struct pairing *pairing)
{
	struct row_builder *builder = builder_of(pairing);

	builder->columns = (struct columns){ { true, 2, { FIELD_DURATION, FIELD_TID } },
					     pairing->run,
					     pairing->catalog };
	builder->rows->run = pairing->run;
	add_root(builder->rows, pairing->catalog);
	return 0;
}

static void builder_enter(struct pairing *pairing, struct lane *lane, struct call *call)
{
	const struct handoff *cause = pairing_cause(pairing, call);
	const struct call *outer = call_outer(lane, call);
	struct row_builder *builder = builder_of(pairing);

	call->mark = add_row(builder->rows, &(struct row){ .start = call->start,
							   .parent = outer ? outer->mark : 0,
							   .link = cause ? cause->mark : 0,
							   .func = call->func,
							   .stack = call->stack,
							   .task = call->task,
							   .cpu = call->cpu,
							   .context = call->context });
	if (!cause)
		return;
	link_add_handoff(&builder->text, &builder->columns, cause, true);
	link_add_start(&builder->text, &builder->columns, cause, call);
	take_text(builder, cause->mark);
	rows_at(builder->rows, cause->mark)->link = call->mark;
}

static void builder_leave(struct pairing *pairing, struct lane *lane UNUSED, struct call *call)
{
	struct row_builder *builder = builder_of(pairing);
	struct rows *rows = builder->rows;
	uint32_t *slowest = array_slot(&rows->slowest, call->func);
	struct row *row = rows_at(rows, call->mark);
	struct value result;

	row->duration = call->duration;
	row->self = call->self;
	row->outcome = call->outcome;
	row->failed = outcome_is_crash(call->outcome) ||
		      (call_result(call, &result) && result.flags & VALUE_ERROR);
	if (call->entry_values.size || call->return_values.size) {
		call_add_values_text(&builder->text, call);
		take_text(builder, call->mark);
	}
	if (!*slowest || rows_at(rows, *slowest)->duration < call->duration)
		*slowest = call->mark;
}

static void builder_offcpu(struct pairing *pairing, struct lane *lane UNUSED, struct call *call,
			   const struct offcpu_period *period)
{
	struct row_builder *builder = builder_of(pairing);
	uint32_t id;

	buffer_printf(&builder->text, "/* schedule (%s)",
		      period->kind == OFF_BLOCKED ? "blocked" : "pre-empted");
	link_add_wakeup(&builder->text, &builder->columns, period);
	buffer_puts(&builder->text, " */");
	id = add_row(builder->rows, &(struct row){ .start = period->start,
						   .duration = period->duration,
						   .parent = call->mark,
						   .stack = period->waker.stack,
						   .task = period->task,
						   .cpu = period->cpu,
						   .kind = ROW_WAIT,
						   .context = call->context });
	take_text(builder, id);
}

/* Its text waits for its fate. */
static void builder_handoff(struct pairing *pairing, struct lane *lane UNUSED, struct call *call,
			    struct handoff *handoff)
{
	handoff->mark =
		add_row(builder_of(pairing)->rows, &(struct row){ .start = handoff->time,
								  .parent = call->mark,
								  .task = handoff->task,
								  .cpu = handoff->cpu,
								  .kind = ROW_HANDOFF,
								  .context = call->context });
}

static void builder_fate(struct pairing *pairing, struct handoff *handoff, enum fate fate,
			 const struct handoff *other)
{
	struct row_builder *builder = builder_of(pairing);

	if (fate == FATE_RAN)
		return;
	link_add_handoff(&builder->text, &builder->columns, handoff, true);
	if (fate != FATE_FILTERED)
		link_add_fate(&builder->text, &builder->columns, fate, other);
	take_text(builder, handoff->mark);
}

static void builder_missing(struct pairing *pairing, struct lane *lane, const struct event *event)
{
	add_row(builder_of(pairing)->rows,
		&(struct row){ .start = event->time,
			       .text = event->kind == EVENT_RETURN ?
					       "/* return of a call that began unseen */" :
					       "/* gap: events are missing here */",
			       .parent = lane ? array_last(&lane->open)->mark : 0,
			       .task = event->task,
			       .cpu = event->cpu,
			       .kind = ROW_GAP,
			       .context = event->context });
}

static void builder_destroy(struct pairing *pairing)
{
	buffer_free(&builder_of(pairing)->text);
	free(builder_of(pairing));
}

struct sink *rows_sink_new(struct rows *rows)
{
	static const struct pairing_ops ops = {
		.begin = builder_begin,
		.enter = builder_enter,
		.leave = builder_leave,
		.offcpu = builder_offcpu,
		.handoff = builder_handoff,
		.fate = builder_fate,
		.missing = builder_missing,
		.destroy = builder_destroy,
	};
	struct row_builder *builder = xcalloc(1, sizeof(*builder));

	builder->rows = rows;
	return pairing_init(&builder->pairing, &ops);
}

static int compare_nodes(const void *left, const void *right, void *items)
{
	const struct merged_node *nodes = items;
	uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;

	if (nodes[a].total != nodes[b].total)
		return nodes[a].total > nodes[b].total ? -1 : 1;
	return a < b ? -1 : a > b;
}

/* In order of weight, parents still come before their children. */
void rows_from_merged_tree(struct rows *rows, const struct merged_tree *tree)
{
	const struct merged_node *nodes = tree->nodes.items;
	uint32_t count = tree->nodes.count;
	uint32_t *order = xcalloc(count, sizeof(*order)), *ids = xcalloc(count, sizeof(*ids));

	add_root(rows, tree->catalog);
	array_free(&rows->slowest);
	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), compare_nodes, (void *)nodes);
	for (uint32_t i = 1; i < count; i++) {
		const struct merged_node *node = &nodes[order[i]];
		uint32_t *heaviest = array_slot(&rows->slowest, node->name);

		ids[order[i]] =
			add_row(rows, &(struct row){ .duration = node->total,
						     .self = node->self,
						     .text = node->inlined ? " (inlined)" : "",
						     .parent = ids[node->parent],
						     .func = node->name,
						     .kind = ROW_FRAME });
		*heaviest = *heaviest ?: ids[order[i]];
	}
	free(order);
	free(ids);
}

void rows_free(struct rows *rows)
{
	array_free(&rows->chunks);
	array_free(&rows->slowest);
	store_free(&rows->store);
}
