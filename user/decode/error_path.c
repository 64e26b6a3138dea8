// SPDX-License-Identifier: GPL-2.0
/* Chooses what to show of a graph of errors, and marks the likeliest origin of each error. */
#include "decode/error_path.h"

#include "base/alloc.h"
#include "ktrail.h"
#include "model/call.h"

/* The first is the call that the tree's events lie in, whose entry has gone ahead of them. */
struct node {
	uint32_t parent;
	uint32_t last_child, previous; /* 0 for none */
	uint64_t error; /* or 0 */
	uint16_t depth; /* as it is shown */
	bool returned;
	bool instant;
	bool negative; /* it returned false or NULL */
	bool has_instant, has_link; /* somewhere beneath it */
	bool failing; /* it did not succeed, and neither did any call around it */
	bool shown;
	bool origin;
};

struct held_event {
	struct event event; /* which owns its values */
	uint32_t node; /* that it begins, ends or lies in */
};

/* A thread's events from the first callee of a graph's target on. */
struct held_tree {
	uint32_t key;
	uint8_t context;
	uint16_t depth; /* of those callees */
	bool callee_follows;
	uint64_t touched;
	ARRAY(struct held_event) events;
	ARRAY(struct node) nodes;
	u32_array open; /* nodes */
};

static struct values *copy_values(struct values values)
{
	struct values *copy = xmalloc(sizeof(*copy) + values.size);

	*copy = (struct values){ memcpy(copy + 1, values.data, values.size), values.size };
	return copy;
}

static bool is_call(const struct event *event)
{
	return event->kind == EVENT_ENTRY || event->kind == EVENT_RETURN;
}

static void note_result(struct node *node, const struct event *event)
{
	struct call call = { .return_values = event->values ? *event->values :
							      (struct values){ 0 } };
	struct value result;

	node->returned = true;
	node->instant = event->untimed == UNTIMED_INSTANT;
	if (!call_result(&call, &result))
		return;
	node->error = result.flags & VALUE_ERROR ? result.number : 0;
	node->negative = !strcmp(result.text, "false") || !strcmp(result.text, "NULL");
}

/* Returns the event's node. */
static uint32_t add_to_nodes(struct held_tree *tree, const struct event *event)
{
	const bool own = is_call(event) && event->context == tree->context;
	uint32_t index = 0;

	/* Calls that are deeper than the event have lost their returns. */
	if (own)
		tree->open.count = MIN(tree->open.count,
				       (size_t)MAX(0, event->depth - tree->depth +
							      (event->kind == EVENT_RETURN)));
	if (tree->open.count)
		index = *array_last(&tree->open);
	if (own && event->kind == EVENT_ENTRY) {
		array_push(&tree->nodes,
			   (struct node){ index, 0, tree->nodes.items[index].last_child });
		index = tree->nodes.items[index].last_child = tree->nodes.count - 1;
		array_push(&tree->open, index);
	} else if (own) {
		note_result(&tree->nodes.items[index], event);
		tree->open.count -= !!tree->open.count;
	} else if (event->kind == EVENT_HANDOFF || event->kind == EVENT_WORK) {
		tree->nodes.items[index].has_link = true;
	}
	return index;
}

/*
 * The callee whose failure made this call fail, or 0. That is the last one with the same error. An
 * error may also have been translated, unless the call went on for long or got another refusal.
 */
static uint32_t find_cause(const struct node *nodes, const struct node *caller)
{
	uint32_t later = 0, translated = 0;

	for (uint32_t i = caller->last_child; i; i = nodes[i].previous) {
		if (nodes[i].error && nodes[i].error == caller->error)
			return i;
		if (nodes[i].error && !translated && later < KTRAIL_LAST_CALLS)
			translated = i;
		later += nodes[i].negative ? KTRAIL_LAST_CALLS : !nodes[i].instant;
	}
	return translated;
}

static void show_last_calls(struct node *nodes, const struct node *caller, uint32_t after)
{
	uint32_t shown = 0;

	for (uint32_t i = caller->last_child; i > after && shown < KTRAIL_LAST_CALLS;
	     i = nodes[i].previous) {
		nodes[i].shown = true;
		shown += !nodes[i].instant;
	}
}

static void follow_causes(struct node *nodes)
{
	struct node *node = nodes;
	uint32_t cause;

	for (; (cause = find_cause(nodes, node)); node = &nodes[cause])
		if (nodes[cause].error != node->error)
			show_last_calls(nodes, node, cause);
	node->origin = true;
	show_last_calls(nodes, node, 0);
}

static void choose(struct held_tree *tree)
{
	struct node *nodes = tree->nodes.items;

	for (size_t i = tree->nodes.count; --i;) {
		nodes[nodes[i].parent].has_instant |= nodes[i].has_instant || nodes[i].instant;
		nodes[nodes[i].parent].has_link |= nodes[i].has_link;
	}
	nodes->failing = nodes->shown = true;
	nodes->depth = tree->depth - 1;
	if (nodes->error)
		follow_causes(nodes);
	for (size_t i = 0; i < tree->nodes.count; i++)
		if (!nodes[i].returned)
			show_last_calls(nodes, &nodes[i], 0);
	for (size_t i = 1; i < tree->nodes.count; i++) {
		const struct node *parent = &nodes[nodes[i].parent];
		struct node *node = &nodes[i];

		node->failing = parent->failing && (node->error || !node->returned);
		node->shown |= node->failing || node->instant || node->has_link ||
			       (node->has_instant && parent->failing);
		node->depth = parent->depth + parent->shown;
	}
}

/* Replaces the event's values by a copy with one more. */
static void add_remark(struct event *event, struct value value)
{
	struct buffer packed = { 0 };

	if (event->values)
		buffer_add(&packed, event->values->data, event->values->size);
	value.flags = VALUE_REMARK;
	values_add(&packed, &value);
	free((void *)event->values);
	event->values = copy_values(values_in(&packed));
	buffer_free(&packed);
}

/* A stack that has no more than one real frame is only the call site. */
static void move_call_site(const struct catalog *catalog, struct event *entry)
{
	const struct stack *stack = catalog_stack(catalog, entry->stack);
	const struct frame *frame = stack->frames, *last = frame + stack->count - 1;
	char *text;

	if (!stack->count)
		return;
	while (frame < last && frame->inlined)
		frame++;
	if (frame == last)
		entry->stack = 0;
	if (stack->frames->file)
		text = xasprintf("%s:%u", basename(catalog_string(catalog, stack->frames->file)),
				 stack->frames->line);
	else
		text = xasprintf("%s+0x%x", catalog_label(catalog, frame->func), frame->offset);
	add_remark(entry, (struct value){ VALUE_CALL_SITE, text, .type = VALUE_WORD });
	free(text);
}

static void pass_on(struct error_paths *paths, const struct held_tree *tree,
		    struct held_event *held)
{
	const struct node *node = &tree->nodes.items[held->node];
	struct event *event = &held->event;
	const bool own = is_call(event) && event->context == tree->context;

	if (own && event->kind == EVENT_RETURN && node->origin)
		add_remark(event, (struct value){ VALUE_ORIGIN, "true", 1, VALUE_WORD });
	if (own && held->node)
		event->depth = node->depth;
	if (is_call(event) && event->values)
		array_push(&paths->values, (struct values *)event->values);
	if (!own || node->shown)
		array_push(&paths->due, *event);
	else
		paths->withheld += event->kind == EVENT_ENTRY;
}

static void finish_tree(struct error_paths *paths, size_t index)
{
	struct held_tree *tree = paths->trees.items[index], *moved = *array_last(&paths->trees);

	if (tree->nodes.count)
		choose(tree);
	for (size_t i = 0; i < tree->events.count; i++)
		pass_on(paths, tree, &tree->events.items[i]);
	paths->trees.items[index] = moved;
	paths->trees.count--;
	map_set(&paths->by_thread, moved->key, index + 1);
	map_remove(&paths->by_thread, tree->key);
	array_free(&tree->events);
	array_free(&tree->nodes);
	array_free(&tree->open);
	free(tree);
}

/* Returns whether the tree is over. */
static bool hold(struct error_paths *paths, struct held_tree *tree, struct event event)
{
	if (is_call(&event) && event.values)
		event.values = copy_values(*event.values);
	if (event.kind == EVENT_ENTRY && tree->callee_follows && event.stack)
		move_call_site(paths->catalog, &event);
	tree->callee_follows = false;
	tree->touched = paths->now;
	array_push(&tree->events, (struct held_event){ event, add_to_nodes(tree, &event) });
	return event.kind == EVENT_EXIT ||
	       (is_call(&event) && event.context == tree->context && event.depth < tree->depth);
}

/* The first callee tells the tree's lane. Any other event there means that it has been dropped. */
static bool belongs(struct held_tree *tree, const struct event *event)
{
	if (tree->nodes.count)
		return event->kind != EVENT_ENTRY || event->context != tree->context ||
		       event->depth >= tree->depth;
	if (event->kind != EVENT_ENTRY || !event->depth)
		return false;
	tree->context = event->context;
	tree->depth = event->depth;
	array_push(&tree->nodes, (struct node){ 0 });
	return true;
}

static void add_event(struct error_paths *paths, const struct event *event)
{
	const uint32_t key = event->task ? catalog_task(paths->catalog, event->task)->key : 0;
	uint32_t id = event->task ? map_get(&paths->by_thread, key) : 0;

	if (event->kind == EVENT_CALLEE && !id) {
		array_push(&paths->trees,
			   xmemdup(&(struct held_tree){ key }, sizeof(struct held_tree)));
		map_set(&paths->by_thread, key, id = paths->trees.count);
	}
	if (event->kind == EVENT_CALLEE) {
		paths->trees.items[id - 1]->callee_follows = true;
		paths->trees.items[id - 1]->touched = paths->now;
	} else if (id && belongs(paths->trees.items[id - 1], event)) {
		if (hold(paths, paths->trees.items[id - 1], *event))
			finish_tree(paths, id - 1);
	} else {
		if (id)
			finish_tree(paths, id - 1);
		array_push(&paths->due, *event);
	}
}

static void forget_due(struct error_paths *paths)
{
	while (paths->values.count)
		free(paths->values.items[--paths->values.count]);
	paths->due.count = 0;
}

event_array *error_paths_add(struct error_paths *paths, const struct event *events, size_t count)
{
	forget_due(paths);
	for (size_t i = 0; i < count; i++)
		add_event(paths, &events[i]);
	return &paths->due;
}

event_array *error_paths_flush(struct error_paths *paths, uint64_t time)
{
	forget_due(paths);
	for (size_t i = paths->trees.count; i--;)
		if (paths->trees.items[i]->touched <= time)
			finish_tree(paths, i);
	return &paths->due;
}

void error_paths_keep_tasks(const struct error_paths *paths)
{
	for (size_t i = 0; i < paths->trees.count; i++)
		for (size_t j = 0; j < paths->trees.items[i]->events.count; j++)
			catalog_keep_task(paths->catalog,
					  paths->trees.items[i]->events.items[j].event.task);
}

void error_paths_release(struct error_paths *paths)
{
	error_paths_flush(paths, UINT64_MAX);
	forget_due(paths);
	array_free(&paths->trees);
	array_free(&paths->due);
	array_free(&paths->values);
	map_free(&paths->by_thread);
}
