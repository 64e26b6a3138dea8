// SPDX-License-Identifier: GPL-2.0
/* Turns the ids in a session's records into catalog ids, asking the module about new ones. */
#include "decode/id_resolver.h"

#include <string.h>

#include "base/alloc.h"
#include "base/message.h"
#include "decode/interpreter.h"
#include "elf/demangle.h"
#include "types/prototype.h"

/* Far more than the module has room for; keeps a wild id from sizing a table. */
#define MAX_NODES (1U << 26)

void id_resolver_release(struct id_resolver *ids)
{
	id_resolver_end_batch(ids);
	for (size_t i = 0; i < ids->labels.count; i++)
		free(ids->labels.items[i]);
	user_stacks_release(&ids->user);
	array_free(&ids->labels);
	array_free(&ids->scratch);
	buffer_free(&ids->values);
	array_free(&ids->funcs);
	map_free(&ids->cold);
	kernel_sources_release(&ids->sources);
	array_free(&ids->stacks);
	array_free(&ids->nodes);
}

static bool has_label(const struct id_resolver *ids, uint32_t label)
{
	return label < ids->funcs.count && ids->funcs.items[label];
}

static bool is_waiting(const struct id_resolver *ids, uint32_t label)
{
	return label < ids->labels.count && ids->labels.items[label];
}

static bool has_node(const struct id_resolver *ids, uint32_t id)
{
	return id < ids->nodes.count && ids->nodes.items[id].id;
}

int id_resolver_add_label(struct id_resolver *ids, uint32_t label, const char *name,
			  const char *module)
{
	if (label >= KTRAIL_MAX_LABELS)
		return msg_error("the module sent function id %u, which is out of range", label);
	if (name[symbol_hot_length(name)])
		map_set(&ids->cold, label, 1);
	if (!has_label(ids, label) && !is_waiting(ids, label))
		*array_slot(&ids->labels, label) =
			xasprintf("%.*s%c%s", (int)symbol_hot_length(name), name, '\0', module);
	return 0;
}

int id_resolver_add_node(struct id_resolver *ids, const struct ktrail_stack_node *node)
{
	if (node->id >= MAX_NODES || node->callee == node->id)
		return msg_error("the module sent a damaged stack frame (%u, after %u)", node->id,
				 node->callee);
	*array_slot(&ids->nodes, node->id) = *node;
	return 0;
}

uint32_t id_resolver_func(struct id_resolver *ids, uint32_t label)
{
	const size_t prefix = strlen(KTRAIL_USER_PREFIX);
	struct func func;
	char *name;

	if (has_label(ids, label))
		return ids->funcs.items[label];
	if (!is_waiting(ids, label) &&
	    (label ? ids->fetch_labels(ids, label - (label - 1) % RESOLVER_WINDOW) :
		     id_resolver_add_label(ids, 0, "[unknown]", "")))
		return 0;
	if (!is_waiting(ids, label)) {
		msg_error("an event names function %u, which the module does not know", label);
		return 0;
	}
	name = ids->labels.items[label];
	func = (struct func){ name, name + strlen(name) + 1 };
	if (!strncmp(func.module, KTRAIL_USER_PREFIX, prefix))
		func = (struct func){ name, func.module + prefix, SPACE_USER };
	*array_slot(&ids->funcs, label) = catalog_add_func(ids->catalog, &func);
	ids->labels.items[label] = NULL;
	free(name);
	return ids->funcs.items[label];
}

static int need_node(struct id_resolver *ids, uint32_t id)
{
	if (!has_node(ids, id) && ids->fetch_nodes(ids, id - (id - 1) % RESOLVER_NODE_WINDOW))
		return -1;
	if (!has_node(ids, id))
		return msg_error("an event names stack %u, which the module does not know", id);
	return 0;
}

static uint32_t add_places(struct id_resolver *ids, struct kernel_frame *places, size_t count,
			   bool cut)
{
	frame_array frames = { 0 };
	uint32_t id;

	array_reserve(&frames, count + 1);
	for (size_t i = 0; i < count; i++) {
		places[i].exact =
			i &&
			kernel_is_entry(catalog_func(ids->catalog, places[i - 1].frame.func)->name);
		kernel_sources_add(&ids->sources, ids->catalog, &places[i], &frames);
	}
	id = catalog_add_stack(ids->catalog, &(struct stack){ frames.items, frames.count, cut });
	array_free(&frames);
	return id;
}

static uint32_t add_stack(struct id_resolver *ids, uint32_t id, bool cut)
{
	struct kernel_frame places[KTRAIL_MAX_FRAMES];
	size_t count = 0;

	/* The chain runs inwards, so the array fills from its end. */
	while (id) {
		struct ktrail_stack_node node;
		uint32_t func;

		if (count == KTRAIL_MAX_FRAMES) {
			msg_error("the module sent a stack of over %u frames", KTRAIL_MAX_FRAMES);
			return 0;
		}
		if (need_node(ids, id))
			return 0;
		node = ids->nodes.items[id];
		func = id_resolver_func(ids, node.label);
		if (!func)
			return 0;
		/* A tracepoint goes through its iterator or not, by how many tracers it has. */
		if (!node.callee && !strncmp(catalog_func(ids->catalog, func)->name,
					     TRACEPOINT_ITERATOR, strlen(TRACEPOINT_ITERATOR)))
			break;
		places[KTRAIL_MAX_FRAMES - ++count] =
			(struct kernel_frame){ { func, node.offset },
					       map_get(&ids->cold, node.label) };
		id = node.callee;
	}
	return add_places(ids, places + KTRAIL_MAX_FRAMES - count, count, cut);
}

uint32_t id_resolver_stack(struct id_resolver *ids, uint32_t stack)
{
	uint32_t id = id_resolver_known_stack(ids, stack);

	if (id)
		return id;
	id = add_stack(ids, stack & ~KTRAIL_STACK_CUT, stack & KTRAIL_STACK_CUT);
	if (id)
		*array_slot(&ids->stacks, stack_index(stack)) = id;
	return id;
}

uint32_t id_resolver_task(struct id_resolver *ids, const struct ktrail_task *given)
{
	struct recent_task *recent = &ids->recent_tasks[given->tid % RESOLVER_RECENT_TASKS];
	char comm[KTRAIL_COMM_LEN + 1] = "";
	struct task task = { given->key, given->pid, given->tid, comm };

	if (recent->id && !memcmp(&recent->task, given, sizeof(*given)))
		return recent->id;
	memcpy(comm, given->comm, KTRAIL_COMM_LEN);
	recent->task = *given;
	recent->id = catalog_add_task(ids->catalog, &task);
	return recent->id;
}

void id_resolver_interpret(struct id_resolver *ids, uint32_t func, bool at_return, const void *data,
			   size_t size)
{
	struct raw_values raw = { .at_return = at_return };

	if (!ids->interpreter || !func || size < sizeof(raw.tag))
		return;
	memcpy(&raw.tag, data, sizeof(raw.tag));
	raw.func = catalog_func(ids->catalog, func);
	raw.data = (const char *)data + sizeof(raw.tag);
	raw.size = size - sizeof(raw.tag);
	interpreter_read(ids->interpreter, &raw, &ids->values);
}

const struct values *id_resolver_take_values(struct id_resolver *ids)
{
	struct values *values = id_resolver_scratch(ids, sizeof(*values) + ids->values.length);

	*values = (struct values){ (const uint8_t *)(values + 1), ids->values.length };
	if (values->size)
		memcpy(values + 1, ids->values.data, values->size);
	ids->values.length = 0;
	return values;
}

void *id_resolver_scratch(struct id_resolver *ids, size_t size)
{
	array_push(&ids->scratch, xmalloc(size));
	return *array_last(&ids->scratch);
}

void id_resolver_end_batch(struct id_resolver *ids)
{
	while (ids->scratch.count)
		free(ids->scratch.items[--ids->scratch.count]);
}
