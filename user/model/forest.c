// SPDX-License-Identifier: GPL-2.0
/* Every call of a run in memory, as trees. A call's mark is its place in `twigs`. */
#include "model/forest.h"

#include "base/alloc.h"
#include "base/message.h"
#include "base/units.h"
#include "model/pairing.h"

struct planter {
	struct pairing pairing;
	struct forest *forest;
	ARRAY(struct twig *) twigs;
	/* Copies, by the source's ids. */
	ARRAY(uint32_t) funcs;
	ARRAY(uint32_t) stacks;
	struct buffer values;
	bool too_deep;
};

static struct planter *planter_of(struct pairing *pairing)
{
	return container_of(pairing, struct planter, pairing);
}

static uint32_t copy_func(struct planter *planter, uint32_t id)
{
	uint32_t *copy = array_slot(&planter->funcs, id);

	if (!*copy)
		*copy = catalog_add_func(planter->forest->catalog,
					 catalog_func(planter->pairing.catalog, id));
	return *copy;
}

static const struct stack *copy_stack(struct planter *planter, uint32_t id)
{
	const struct catalog *source = planter->pairing.catalog;
	struct catalog *own = planter->forest->catalog;
	uint32_t *copy = array_slot(&planter->stacks, id);

	if (!*copy) {
		struct stack stack = *catalog_stack(source, id);
		struct frame *frames = xcalloc(stack.count + 1, sizeof(*frames));

		for (uint32_t i = 0; i < stack.count; i++) {
			frames[i] = stack.frames[i];
			frames[i].func = copy_func(planter, frames[i].func);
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

static struct twig *add_twig(struct planter *planter, const struct call *outer, uint32_t task)
{
	struct forest *forest = planter->forest;
	struct twig *parent = outer ? planter->twigs.items[outer->mark] : &forest->root;
	struct twig *twig = arena_take(&forest->arena, sizeof(*twig));
	uint32_t id =
		catalog_add_task(forest->catalog, catalog_task(planter->pairing.catalog, task));

	*twig = (struct twig){ .task = catalog_task(forest->catalog, id) };
	*(parent->last ? &parent->last->next : &parent->first) = twig;
	parent->last = twig;
	return twig;
}

static void planter_enter(struct pairing *pairing, struct lane *lane, struct call *call)
{
	struct planter *planter = planter_of(pairing);
	struct twig *twig = add_twig(planter, call_outer(lane, call), call->task);

	twig->func = catalog_func(planter->forest->catalog, copy_func(planter, call->func));
	twig->stack = call->stack ? copy_stack(planter, call->stack) : NULL;
	twig->start = call->start;
	twig->context = call->context;
	call->mark = planter->twigs.count;
	array_push(&planter->twigs, twig);
	planter->forest->calls++;
	planter->too_deep |= lane->thread->open > FOREST_MAX_DEPTH;
}

static void planter_leave(struct pairing *pairing, struct lane *lane UNUSED, struct call *call)
{
	struct planter *planter = planter_of(pairing);
	struct twig *twig = planter->twigs.items[call->mark];
	struct value value;

	planter->values.length = 0;
	for (struct values rest = call->entry_values; values_next(&rest, &value);) {
		call_read_late(call, &value);
		values_add(&planter->values, &value);
	}
	twig->entry_values = copy_values(planter->forest, values_in(&planter->values));
	twig->return_values = copy_values(planter->forest, call->return_values);
	twig->duration = call->duration;
	twig->outcome = call->outcome;
}

static void planter_offcpu(struct pairing *pairing, struct lane *lane UNUSED, struct call *call,
			   const struct period *period)
{
	struct twig *twig;

	if (period->kind != OFF_BLOCKED)
		return;
	twig = add_twig(planter_of(pairing), call, call->task);
	twig->start = period->start;
	twig->duration = period->duration;
	twig->context = call->context;
	twig->outcome = period->unfinished ? CALL_RUNNING : CALL_RETURNED;
}

static void planter_sample(struct pairing *pairing, const struct event *event UNUSED)
{
	planter_of(pairing)->forest->sampled = true;
}

static int planter_status(struct pairing *pairing)
{
	struct planter *planter = planter_of(pairing);

	if (planter->too_deep)
		return msg_error("calls nest more than %d deep; keep fewer levels with --depth",
				 FOREST_MAX_DEPTH);
	if (planter->forest->calls > FOREST_MAX_CALLS)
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

static int planter_end(struct pairing *pairing)
{
	struct forest *forest = planter_of(pairing)->forest;
	const struct run *run = pairing->run;

	forest->run = (struct run){
		.kernel = keep(forest, run->kernel),
		.upstream = keep(forest, run->upstream),
		.arch = keep(forest, run->arch),
		.command = keep(forest, run->command),
	};
	memcpy(forest->run.lost, run->lost, sizeof(run->lost));
	return planter_status(pairing);
}

static void planter_destroy(struct pairing *pairing)
{
	struct planter *planter = planter_of(pairing);

	array_free(&planter->twigs);
	array_free(&planter->funcs);
	array_free(&planter->stacks);
	buffer_free(&planter->values);
	free(planter);
}

static const struct pairing_ops ops = {
	.enter = planter_enter,
	.leave = planter_leave,
	.offcpu = planter_offcpu,
	.sample = planter_sample,
	.status = planter_status,
	.end = planter_end,
	.destroy = planter_destroy,
};

struct sink *forest_sink_new(struct forest *forest)
{
	struct planter *planter = xcalloc(1, sizeof(*planter));

	forest->catalog = catalog_new();
	planter->forest = forest;
	return pairing_init(&planter->pairing, &ops);
}

void forest_free(struct forest *forest)
{
	if (forest->catalog)
		catalog_free(forest->catalog);
	arena_free(&forest->arena);
	*forest = (struct forest){ 0 };
}
