// SPDX-License-Identifier: GPL-2.0
/* The sink that adds calls and samples to a merged tree. A call's mark is its node. */
#include <stdio.h>

#include "base/alloc.h"
#include "base/message.h"
#include "model/call_log.h"
#include "model/functions.h"
#include "model/merged_tree.h"
#include "model/pairing.h"

struct step {
	uint32_t from;
	uint32_t frame;
	uint32_t to;
};

struct merger {
	struct pairing pairing;
	struct merged_tree *tree;
	uint64_t scale; /* of samples' weights */
	bool counts_samples; /* a weight is a number of samples */
	bool statistical; /* they are drawn from what happened, and are not all of it */
	bool two_columns;
	/* Names and nodes that are known already, by the source's ids. */
	ARRAY(uint32_t) func_names;
	ARRAY(uint32_t) task_nodes;
	struct map stack_nodes;
	const struct stack *borrowed;
	ARRAY(struct step) steps; /* of the latest sample, by depth */
};

static struct merger *merger_of(struct pairing *pairing)
{
	return container_of(pairing, struct merger, pairing);
}

static uint32_t name_of(struct merger *merger, uint32_t func)
{
	uint32_t *name = array_slot(&merger->func_names, func);

	if (unlikely(!*name))
		*name = merged_tree_name(merger->tree, catalog_func(merger->pairing.catalog, func));
	return *name;
}

static uint32_t named_node(struct merger *merger, uint32_t parent, const char *text,
			   enum frame_kind kind)
{
	uint32_t name = merged_tree_name(merger->tree, &(struct func){ text, "", SPACE_MARK });

	return merged_tree_child(merger->tree, parent,
				 &(struct merged_node){ .name = name, .kind = kind });
}

static uint32_t group_node(struct merger *merger, const struct task *task)
{
	const char *comm = *task->comm ? task->comm : "[unknown]";
	uint32_t node;
	char *name;

	if (merger->tree->merging.grouping == GROUP_COMM)
		name = xstrdup(comm);
	else if (merger->tree->merging.grouping == GROUP_PID)
		name = task->pid || !task->tid ? xasprintf("%s-%u", comm, task->pid) :
						 xasprintf("%s-?", comm);
	else
		name = task->pid || !task->tid ? xasprintf("%s-%u/%u", comm, task->pid, task->tid) :
						 xasprintf("%s-?/%u", comm, task->tid);
	node = named_node(merger, 0, name, FRAME_GROUP);
	free(name);
	return node;
}

/* A task's stacks stand on its command's name; an interrupt's belong to no task. */
static uint32_t base_node(struct merger *merger, uint32_t task, enum context context)
{
	static const char *const interrupts[CONTEXTS] = { NULL, "[softirq]", "[hardirq]", "[nmi]" };
	uint32_t *node;

	if (context == CONTEXT_TASK && (!task || merger->tree->merging.grouping == GROUP_NONE))
		return 0;
	node = array_slot(&merger->task_nodes, context == CONTEXT_TASK ? CONTEXTS + task : context);
	if (!*node)
		*node = context == CONTEXT_TASK ?
				group_node(merger, catalog_task(merger->pairing.catalog, task)) :
				named_node(merger, 0, interrupts[context], FRAME_INTERRUPT);
	return *node;
}

static uint32_t add_divider(struct merger *merger, uint32_t node, enum space space)
{
	enum space outer = merged_tree_func(merger->tree, node)->space;

	if (space == SPACE_KERNEL && (outer == SPACE_USER || outer == SPACE_JIT))
		return named_node(merger, node, "-", FRAME_MARK);
	/* A waker's stack is upside down. */
	if (outer == SPACE_KERNEL && (space == SPACE_USER || space == SPACE_JIT))
		return named_node(merger, node, "-", FRAME_MARK);
	return node;
}

/* A frame is named after its line or its object, if it has one. */
static NOINLINE void apply_key(struct merger *merger, const struct frame *frame,
			       struct merged_node *like)
{
	const struct catalog *catalog = merger->pairing.catalog;
	struct func func = *catalog_func(catalog, frame->func);
	char *name = NULL;

	if (merger->tree->merging.key == KEY_OBJECT) {
		name = function_object(&func);
		func.name = *name ? name : "[unknown]";
		func.module = name;
		like->inlined = false;
	} else if (frame->file && frame->line) {
		func.name = name = xasprintf("%s at %s:%u", func.name,
					     catalog_string(catalog, frame->file), frame->line);
		merger->tree->has_lines = true;
	}
	like->name = merged_tree_name(merger->tree, &func);
	free(name);
}

static uint32_t func_node(struct merger *merger, uint32_t parent, const struct frame *frame,
			  enum frame_kind kind)
{
	struct merged_tree *tree = merger->tree;
	struct merged_node like = { .name = name_of(merger, frame->func),
				    .inlined = frame->inlined };
	enum space space = catalog_func(tree->catalog, like.name)->space;

	like.kind = space == SPACE_MARK ? FRAME_MARK : kind;
	if (unlikely(tree->merging.key) && space != SPACE_MARK) {
		apply_key(merger, frame, &like);
		if (tree->merging.key == KEY_OBJECT && tree->nodes.items[parent].name == like.name)
			return parent;
	}
	if (tree->merging.divide)
		parent = add_divider(merger, parent, space);
	if (tree->merging.in_order && kind == FRAME_HOOKED)
		return merged_tree_new_child(tree, parent, &like);
	return merged_tree_child(tree, parent, &like);
}

/* Stacks that follow one another mostly share their outer frames, whose nodes are then known. */
static uint32_t walk_stack(struct merger *merger, uint32_t node, const struct stack *stack)
{
	for (uint32_t depth = 0; depth < stack->count; depth++) {
		struct step *step = array_slot(&merger->steps, depth);
		const struct frame *frame = &stack->frames[stack->count - 1 - depth];
		uint32_t key = frame->func << 1 | frame->inlined;

		if (step->from != node || step->frame != key)
			*step = (struct step){ node, key,
					       func_node(merger, node, frame, FRAME_SAMPLED) };
		node = step->to;
	}
	return node;
}

static uint32_t add_frames(struct merger *merger, uint32_t node, const struct stack *stack,
			   uint32_t count, enum frame_kind kind)
{
	while (count--)
		node = func_node(merger, node, &stack->frames[count], kind);
	return node;
}

static uint32_t stack_node(struct merger *merger, uint32_t base, uint32_t id, enum frame_kind kind)
{
	uint64_t key = (uint64_t)base << 32 | id;
	uint32_t node = id ? map_get(&merger->stack_nodes, key) : base;
	const struct stack *stack;

	if (node || !id)
		return node;
	stack = catalog_stack(merger->pairing.catalog, id);
	node = stack->cut ? named_node(merger, base, "[cut]", FRAME_MARK) : base;
	if (kind == FRAME_SAMPLED && !merger->tree->merging.in_order &&
	    merger->tree->merging.key != KEY_LINE)
		node = walk_stack(merger, node, stack);
	else
		node = add_frames(merger, node, stack, stack->count, kind);
	if (node && !merger->tree->merging.in_order)
		map_set(&merger->stack_nodes, key, node);
	return node;
}

/* In order, a callee's place follows from the time that its caller has spent by itself so far. */
static void advance(struct merged_tree *tree, const struct call *call, const struct call *parent)
{
	uint64_t elapsed = call->start - MIN(call->start, parent->start);

	if (tree->merging.weight == WEIGHT_WALL)
		tree->nodes.items[parent->mark].self =
			elapsed - MIN(elapsed, call->covered - parent->covered);
}

static uint32_t caller_node(struct merger *merger, const struct lane *lane, struct call *call)
{
	const struct catalog *catalog = merger->pairing.catalog;
	const struct call *parent;

	/* An interrupt can nest in one of its own kind, by way of a softirq. */
	if (lane->open.count == 1 ||
	    (call->context != CONTEXT_TASK && call_interrupted(lane, call)))
		return stack_node(merger, base_node(merger, call->task, call->context), call->stack,
				  FRAME_CALLER);
	parent = call - 1;
	if (merger->tree->merging.in_order)
		advance(merger->tree, call, parent);
	if (!call->stack)
		return parent->mark;
	return add_frames(merger, parent->mark, catalog_stack(catalog, call->stack),
			  call_own_frames(catalog, call, parent), FRAME_CALLER);
}

static uint32_t cause_node(struct merger *merger, const struct handoff *cause)
{
	char name[32];

	snprintf(name, sizeof(name), "[via %s]", via_name(cause->via));
	return named_node(merger, cause->mark, name, FRAME_HANDOFF);
}

static void merger_handoff(struct pairing *pairing, struct lane *lane, struct call *call,
			   struct handoff *handoff)
{
	struct merged_tree *tree = merger_of(pairing)->tree;

	handoff->mark = call->mark;
	if (tree->log && !tree->to_baseline)
		call_log_add_handoff(tree->log, pairing->catalog, call, lane->open.count - 1,
				     handoff);
}

static void merger_enter(struct pairing *pairing, struct lane *lane, struct call *call)
{
	const struct handoff *cause = pairing_cause(pairing, call);
	struct merger *merger = merger_of(pairing);
	struct merged_tree *tree = merger->tree;
	/* Work stands on its cause, except where each thread's order of time must hold. */
	uint32_t caller = cause && !tree->merging.in_order ? cause_node(merger, cause) :
							     caller_node(merger, lane, call);

	call->mark = func_node(merger, caller, &(struct frame){ .func = call->func }, FRAME_HOOKED);
	if (cause && cause->view)
		call_log_add_work(tree->log, pairing->catalog, call, lane->open.count - 1, cause);
}

static uint64_t weight_of(const struct merged_tree *tree, const struct call *call)
{
	uint64_t is_offcpu = MIN(call->self, call_self_offcpu(call));

	switch (tree->merging.weight) {
	case WEIGHT_CALLS:
		return 1;
	case WEIGHT_ONCPU:
		return call->self - is_offcpu;
	case WEIGHT_OFFCPU:
		return is_offcpu;
	default:
		return call->self;
	}
}

static void merger_leave(struct pairing *pairing, struct lane *lane, struct call *call)
{
	struct merged_tree *tree = merger_of(pairing)->tree;
	struct merged_node *node = &tree->nodes.items[call->mark];

	if (tree->merging.in_order)
		node->self = 0;
	merged_tree_weigh(tree, call->mark, weight_of(tree, call), 0, false);
	tree->has_offcpu |= call_offcpu(call) != 0;
	if (tree->to_baseline)
		return;
	if (tree->log)
		call_log_add(tree->log, pairing->catalog, call, lane->open.count - 1);
	node->calls++;
	tree->calls++;
	tree->unreturned += outcome_is_death(call->outcome) || call->outcome == CALL_RUNNING;
}

static int merger_begin(struct pairing *pairing)
{
	struct merger *merger = merger_of(pairing);
	const struct run *run = pairing->run;

	merger->scale = merged_tree_match_scale(merger->tree, run);
	merger->counts_samples = run->unit && !strcmp(run->unit, "samples");
	merger->statistical = merger->counts_samples || !run->profile_kind;
	return 0;
}

/* Folded stacks give no count beside their weight. */
static double samples_in(const struct merger *merger, const struct event *event)
{
	double count = event->weight;

	if (event->count || !merger->counts_samples)
		return event->count;
	for (int decimals = event->decimals; decimals; decimals--)
		count /= 10;
	return count;
}

static void merger_sample(struct pairing *pairing, const struct event *event)
{
	struct merger *merger = merger_of(pairing);
	struct merged_tree *tree = merger->tree;
	uint32_t base = base_node(merger, event->task, event->context);
	uint32_t node = merger->borrowed ? walk_stack(merger, base, merger->borrowed) :
					   stack_node(merger, base, event->stack, FRAME_SAMPLED);
	bool baseline = tree->to_baseline || event->baseline;
	uint32_t count = event->continued ? 0 : event->count;
	uint64_t weight;

	tree->overflowed |= __builtin_mul_overflow(event->weight, merger->scale, &weight);
	if (unlikely(!node))
		node = named_node(merger, 0, "[unknown]", FRAME_MARK);
	tree->sampled = true;
	merger->two_columns |= event->baseline;
	if (tree->merging.weight == WEIGHT_CALLS && event->count)
		merged_tree_weigh(tree, node, count, 0, event->baseline);
	else
		merged_tree_weigh(tree, node, weight, event->decimals, event->baseline);
	if (merger->statistical)
		tree->drawn[baseline] += samples_in(merger, event);
	if (baseline)
		return;
	tree->nodes.items[node].calls += count;
	tree->samples += count;
	if (tree->log)
		call_log_add_sample(tree->log, pairing->catalog, event, node);
}

static int merger_status(struct pairing *pairing)
{
	const struct merged_tree *tree = merger_of(pairing)->tree;

	if (tree->differential && tree->merging.in_order)
		return msg_error("a differential has no order in time; leave out --flamechart");
	if (!tree->overflowed)
		return 0;
	return msg_error(
		"the weights add up to more than 64 bits hold; give them in a larger unit");
}

static int merger_end(struct pairing *pairing)
{
	struct merged_tree *tree = merger_of(pairing)->tree;

	merged_tree_add_facts(tree, pairing->run);
	tree->two_columns += merger_of(pairing)->two_columns;
	if (tree->log)
		call_log_end_input(tree->log, pairing->run);
	return merger_status(pairing);
}

static void merger_destroy(struct pairing *pairing)
{
	struct merger *merger = merger_of(pairing);

	array_free(&merger->func_names);
	array_free(&merger->task_nodes);
	map_free(&merger->stack_nodes);
	array_free(&merger->steps);
	free(merger);
}

static const struct pairing_ops ops = {
	.begin = merger_begin,
	.enter = merger_enter,
	.leave = merger_leave,
	.handoff = merger_handoff,
	.sample = merger_sample,
	.status = merger_status,
	.end = merger_end,
	.destroy = merger_destroy,
};

struct sink *merged_tree_sink_new(struct merged_tree *tree)
{
	struct merger *merger = xcalloc(1, sizeof(*merger));

	merger->tree = tree;
	return pairing_init(&merger->pairing, &ops);
}

bool merged_tree_sink_borrow(struct sink *sink, const struct stack *stack)
{
	struct pairing *pairing = pairing_behind(sink);

	if (!pairing || pairing->ops != &ops || merger_of(pairing)->tree->merging.in_order)
		return false;
	merger_of(pairing)->borrowed = stack;
	return true;
}
