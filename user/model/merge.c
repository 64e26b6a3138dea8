// SPDX-License-Identifier: GPL-2.0
/* The sink that merges calls into a profile. A call's mark is its node. */
#include "base/alloc.h"
#include "model/pairing.h"
#include "model/profile.h"

struct merger {
	struct pairing pairing;
	struct profile *profile;
	/* Nodes and names that are known already, by the source's ids. */
	ARRAY(uint32_t) func_names;
	struct map task_nodes;
	struct map stack_nodes;
};

static struct merger *merger_of(struct pairing *pairing)
{
	return container_of(pairing, struct merger, pairing);
}

static uint32_t func_node(struct merger *merger, uint32_t parent, uint32_t func,
			  enum frame_kind kind)
{
	uint32_t *name = array_slot(&merger->func_names, func);

	if (!*name)
		*name = catalog_add_func(merger->profile->names,
					 catalog_func(merger->pairing.catalog, func));
	return profile_child(merger->profile, parent, *name, kind);
}

static uint32_t named_node(struct merger *merger, uint32_t parent, const char *text,
			   enum frame_kind kind)
{
	uint32_t name = catalog_add_func(merger->profile->names, &(struct func){ text, "" });

	return profile_child(merger->profile, parent, name, kind);
}

/* A task's calls stand on its command's name; an interrupt's belong to no task. */
static uint32_t base_node(struct merger *merger, const struct call *call)
{
	static const char *const interrupts[CONTEXTS] = { NULL, "[softirq]", "[hardirq]", "[nmi]" };
	uint64_t key = (uint64_t)call->task * CONTEXTS + call->context;
	uint32_t node = map_get(&merger->task_nodes, key);
	const char *comm;

	if (node)
		return node;
	comm = catalog_task(merger->pairing.catalog, call->task)->comm;
	if (call->context == CONTEXT_TASK)
		node = named_node(merger, 0, *comm ? comm : "[unknown]", FRAME_GROUP);
	else
		node = named_node(merger, 0, interrupts[call->context], FRAME_INTERRUPT);
	map_set(&merger->task_nodes, key, node);
	return node;
}

static uint32_t add_frames(struct merger *merger, uint32_t node, const struct call *call,
			   const struct call *parent)
{
	const struct stack *stack = catalog_stack(merger->pairing.catalog, call->stack);
	uint32_t count = call_own_frames(merger->pairing.catalog, call, parent);

	if (!parent && stack->cut)
		node = named_node(merger, node, "[cut]", FRAME_GROUP);
	while (count--)
		node = func_node(merger, node, stack->frames[count].func, FRAME_CALLER);
	return node;
}

static uint32_t caller_node(struct merger *merger, const struct call *call,
			    const struct call *parent)
{
	uint32_t base = parent ? parent->mark : base_node(merger, call), node;
	uint64_t key = (uint64_t)base << 32 | call->stack;

	if (!call->stack)
		return base;
	if (parent)
		return add_frames(merger, base, call, parent);
	node = map_get(&merger->stack_nodes, key);
	if (!node) {
		node = add_frames(merger, base, call, NULL);
		map_set(&merger->stack_nodes, key, node);
	}
	return node;
}

static void merger_enter(struct pairing *pairing, struct lane *lane, struct call *call)
{
	struct merger *merger = merger_of(pairing);
	uint32_t caller = caller_node(merger, call, call_parent(lane, call));

	call->mark = func_node(merger, caller, call->func, FRAME_HOOKED);
}

static void merger_leave(struct pairing *pairing, struct lane *lane UNUSED, struct call *call)
{
	struct profile *profile = merger_of(pairing)->profile;
	struct node *node = &profile->nodes.items[call->mark];

	node->calls++;
	node->self += profile->weight == WEIGHT_CALLS ? 1 : call->self;
	profile->unreturned += call->outcome == CALL_EXITED || call->outcome == CALL_RUNNING;
}

static void merger_destroy(struct pairing *pairing)
{
	struct merger *merger = merger_of(pairing);

	array_free(&merger->func_names);
	map_free(&merger->task_nodes);
	map_free(&merger->stack_nodes);
	free(merger);
}

struct sink *profile_sink_new(struct profile *profile)
{
	static const struct pairing_ops ops = {
		.enter = merger_enter,
		.leave = merger_leave,
		.destroy = merger_destroy,
	};
	struct merger *merger = xcalloc(1, sizeof(*merger));

	merger->profile = profile;
	return pairing_init(&merger->pairing, &ops);
}
