// SPDX-License-Identifier: GPL-2.0
/* Keeps every call of a run in memory, as trees. A call's mark is its index in `call_nodes`. */
#include "model/forest.h"

#include "base/alloc.h"
#include "base/message.h"
#include "base/units.h"
#include "model/pairing.h"

struct tree_builder {
	struct pairing pairing;
	struct forest *forest;
	ARRAY(struct call_node *) call_nodes;
	/* Copies, by the source's ids. */
	ARRAY(uint32_t) funcs;
	ARRAY(uint32_t) stacks;
	struct buffer values;
	bool too_deep;
};

static struct tree_builder *builder_of(struct pairing *pairing)
{
	return container_of(pairing, struct tree_builder, pairing);
}

static uint32_t copy_func(struct tree_builder *builder, uint32_t id)
{
	uint32_t *copy = array_slot(&builder->funcs, id);

	if (!*copy)
		*copy = catalog_add_func(builder->forest->catalog,
					 catalog_func(builder->pairing.catalog, id));
	return *copy;
}

static const struct stack *copy_stack(struct tree_builder *builder, uint32_t id)
{
	const struct catalog *source = builder->pairing.catalog;
	struct catalog *own = builder->forest->catalog;
	uint32_t *copy = array_slot(&builder->stacks, id);

	if (!*copy) {
		struct stack stack = *catalog_stack(source, id);
		struct frame *frames = xcalloc(stack.count + 1, sizeof(*frames));

		for (uint32_t i = 0; i < stack.count; i++) {
			frames[i] = stack.frames[i];
			frames[i].func = copy_func(builder, frames[i].func);
			if (frames[i].file)
				frames[i].file = catalog_add_string(
					own, catalog_string(source, frames[i].file));
		}
		stack.frames = frames;
		*copy = catalog_add_stack(own, &stack);
		free(frames);
	}
	return catalog_stack(own, *copy);
}

static struct values copy_values(struct forest *forest, struct values values)
{
	if (values.size)
		values.data =
			memcpy(arena_take(&forest->arena, values.size), values.data, values.size);
	return values;
}

static struct call_node *add_call_node(struct tree_builder *builder, const struct call *outer,
				       uint32_t task)
{
	struct forest *forest = builder->forest;
	struct call_node *parent = outer ? builder->call_nodes.items[outer->mark] : &forest->root;
	struct call_node *call_node = arena_take(&forest->arena, sizeof(*call_node));
	uint32_t id =
		catalog_add_task(forest->catalog, catalog_task(builder->pairing.catalog, task));

	*call_node = (struct call_node){ .task = catalog_task(forest->catalog, id) };
	*(parent->last ? &parent->last->next : &parent->first) = call_node;
	parent->last = call_node;
	return call_node;
}

static void builder_enter(struct pairing *pairing, struct lane *lane, struct call *call)
{
	struct tree_builder *builder = builder_of(pairing);
	struct call_node *call_node = add_call_node(builder, call_outer(lane, call), call->task);

	call_node->func = catalog_func(builder->forest->catalog, copy_func(builder, call->func));
	call_node->stack = call->stack ? copy_stack(builder, call->stack) : NULL;
	call_node->start = call->start;
	call_node->context = call->context;
	call->mark = builder->call_nodes.count;
	array_push(&builder->call_nodes, call_node);
	builder->forest->calls++;
	builder->too_deep |= lane->thread->open > FOREST_MAX_DEPTH;
}

static void builder_leave(struct pairing *pairing, struct lane *lane UNUSED, struct call *call)
{
	struct tree_builder *builder = builder_of(pairing);
	struct call_node *call_node = builder->call_nodes.items[call->mark];
	struct value value;

	builder->values.length = 0;
	for (struct values rest = call->entry_values; values_next(&rest, &value);) {
		call_read_late(call, &value);
		values_add(&builder->values, &value);
	}
	call_node->entry_values = copy_values(builder->forest, values_in(&builder->values));
	call_node->return_values = copy_values(builder->forest, call->return_values);
	call_node->duration = call->duration;
	call_node->outcome = call->outcome;
}

static void builder_offcpu(struct pairing *pairing, struct lane *lane UNUSED, struct call *call,
			   const struct offcpu_period *period)
{
	struct call_node *call_node;

	if (period->kind != OFF_BLOCKED)
		return;
	call_node = add_call_node(builder_of(pairing), call, call->task);
	call_node->start = period->start;
	call_node->duration = period->duration;
	call_node->context = call->context;
	call_node->outcome = period->unfinished ? CALL_RUNNING : CALL_RETURNED;
}

static void builder_sample(struct pairing *pairing, const struct event *event UNUSED)
{
	builder_of(pairing)->forest->sampled = true;
}

static int builder_status(struct pairing *pairing)
{
	struct tree_builder *builder = builder_of(pairing);

	if (builder->too_deep)
		return msg_error("calls nest more than %d deep; keep fewer levels with --depth",
				 FOREST_MAX_DEPTH);
	if (builder->forest->calls > FOREST_MAX_CALLS)
		return msg_error("there are more than %s calls; choose fewer with --function, "
				 "--depth or --until",
				 format_count(FOREST_MAX_CALLS).text);
	return 0;
}

static char *keep(struct forest *forest, const char *text)
{
	return text ? (char *)catalog_string(forest->catalog,
					     catalog_add_string(forest->catalog, text)) :
		      NULL;
}

static int builder_end(struct pairing *pairing)
{
	struct forest *forest = builder_of(pairing)->forest;
	const struct run *run = pairing->run;

	forest->run = (struct run){
		.kernel = keep(forest, run->kernel),
		.upstream = keep(forest, run->upstream),
		.arch = keep(forest, run->arch),
		.command = keep(forest, run->command),
	};
	memcpy(forest->run.lost, run->lost, sizeof(run->lost));
	return builder_status(pairing);
}

static void builder_destroy(struct pairing *pairing)
{
	struct tree_builder *builder = builder_of(pairing);

	array_free(&builder->call_nodes);
	array_free(&builder->funcs);
	array_free(&builder->stacks);
	buffer_free(&builder->values);
	free(builder);
}

static const struct pairing_ops ops = {
	.enter = builder_enter,
	.leave = builder_leave,
	.offcpu = builder_offcpu,
	.sample = builder_sample,
	.status = builder_status,
	.end = builder_end,
	.destroy = builder_destroy,
};

struct sink *forest_sink_new(struct forest *forest)
{
	struct tree_builder *builder = xcalloc(1, sizeof(*builder));

	forest->catalog = catalog_new();
	builder->forest = forest;
	return pairing_init(&builder->pairing, &ops);
}

void forest_free(struct forest *forest)
{
	if (forest->catalog)
		catalog_free(forest->catalog);
	arena_free(&forest->arena);
	*forest = (struct forest){ 0 };
}
