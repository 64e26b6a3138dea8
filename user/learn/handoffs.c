// SPDX-License-Identifier: GPL-2.0
/* Wraps the operations that build a forest, to move each piece of work to its hand-off. */
#include "learn/handoffs.h"

#include "base/alloc.h"
#include "model/pairing.h"

struct placed_call {
	struct call_node *call_node;
	uint32_t depth; /* in the forest */
};

struct linker {
	struct pairing_ops ops;
	const struct pairing_ops *wrapped;
	struct forest *forest;
	ARRAY(struct placed_call) calls; /* by serial; the first is the forest's root */
};

static struct linker *linker_of(const struct pairing *pairing)
{
	return container_of((struct pairing_ops *)pairing->ops, struct linker, ops);
}

static void linker_handoff(struct pairing *pairing, struct lane *lane UNUSED, struct call *call,
			   struct handoff *handoff)
{
	struct linker *linker = linker_of(pairing);
	struct handoff_node *node = arena_take(&linker->forest->arena, sizeof(*node));
	struct placed_call caller = linker->calls.items[call->serial];
	struct call_node *parent = caller.call_node;

	*node = (struct handoff_node){
		{ .task = parent->task, .start = handoff->time, .outcome = CALL_INSTANT },
		parent->func,
		handoff->via,
	};
	*(parent->last ? &parent->last->next : &parent->first) = &node->call_node;
	parent->last = &node->call_node;
	handoff->view = &node->call_node;
	handoff->mark = caller.depth + 1;
}

static void linker_enter(struct pairing *pairing, struct lane *lane, struct call *call)
{
	struct linker *linker = linker_of(pairing);
	const struct call *outer = call_outer(lane, call);
	const struct handoff *cause = pairing_cause(pairing, call);
	struct placed_call around = linker->calls.items[outer ? outer->serial : 0];
	struct call_node *parent = around.call_node, *before = parent->last;
	struct placed_call placed;

	linker->wrapped->enter(pairing, lane, call);
	placed = (struct placed_call){ parent->last, around.depth + 1 };
	/* Walks recurse, so a longer chain begins anew where its work ran. */
	if (cause && cause->mark < FOREST_MAX_DEPTH) {
		struct call_node *handoff = cause->view;

		*(before ? &before->next : &parent->first) = NULL;
		parent->last = before;
		handoff->first = handoff->last = placed.call_node;
		placed.depth = cause->mark + 1;
	}
	*array_slot(&linker->calls, call->serial) = placed;
}

static void linker_destroy(struct pairing *pairing)
{
	struct linker *linker = linker_of(pairing);

	linker->wrapped->destroy(pairing);
	array_free(&linker->calls);
	free(linker);
}

struct sink *handoff_forest_sink_new(struct forest *forest)
{
	struct sink *sink = forest_sink_new(forest);
	struct pairing *pairing = pairing_behind(sink);
	struct linker *linker = xcalloc(1, sizeof(*linker));

	*linker = (struct linker){ *pairing->ops, pairing->ops, forest };
	linker->ops.enter = linker_enter;
	linker->ops.handoff = linker_handoff;
	linker->ops.destroy = linker_destroy;
	array_push(&linker->calls, (struct placed_call){ &forest->root });
	pairing->ops = &linker->ops;
	return sink;
}
