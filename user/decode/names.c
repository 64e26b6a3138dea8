// SPDX-License-Identifier: GPL-2.0
/* Turns the ids in a session's records into catalog ids, asking the module about new ones. */
#include "decode/names.h"

#include <string.h>

#include "base/alloc.h"
#include "base/message.h"
#include "decode/interpreter.h"
#include "elf/demangle.h"

/* Far more than the module has room for; keeps a wild id from sizing a table. */
#define MAX_NODES (1U << 26)

void names_release(struct names *names)
{
	names_end_batch(names);
	for (size_t i = 0; i < names->labels.count; i++)
		free(names->labels.items[i]);
	user_stacks_release(&names->user);
	array_free(&names->labels);
	array_free(&names->scratch);
	buffer_free(&names->values);
	array_free(&names->funcs);
	map_free(&names->cold);
	kernel_sources_release(&names->sources);
	array_free(&names->stacks);
	array_free(&names->nodes);
}

static bool has_label(const struct names *names, uint32_t label)
{
	return label < names->funcs.count && names->funcs.items[label];
}

static bool is_waiting(const struct names *names, uint32_t label)
{
	return label < names->labels.count && names->labels.items[label];
}

static bool has_node(const struct names *names, uint32_t id)
{
	return id < names->nodes.count && names->nodes.items[id].id;
}

int names_add_label(struct names *names, uint32_t label, const char *name, const char *module)
{
	if (label >= KTRAIL_MAX_LABELS)
		return msg_error("the module sent function id %u, which is out of range", label);
	if (name[symbol_hot_length(name)])
		map_set(&names->cold, label, 1);
	if (!has_label(names, label) && !is_waiting(names, label))
		*array_slot(&names->labels, label) =
			xasprintf("%.*s%c%s", (int)symbol_hot_length(name), name, '\0', module);
	return 0;
}

int names_add_node(struct names *names, const struct ktrail_stack_node *node)
{
	if (node->id >= MAX_NODES || node->callee == node->id)
		return msg_error("the module sent a damaged stack frame (%u, after %u)", node->id,
				 node->callee);
	*array_slot(&names->nodes, node->id) = *node;
	return 0;
}

uint32_t names_func(struct names *names, uint32_t label)
{
	const size_t prefix = strlen(KTRAIL_USER_PREFIX);
	struct func func;
	char *name;

	if (has_label(names, label))
		return names->funcs.items[label];
	if (!is_waiting(names, label) &&
	    (label ? names->fetch_labels(names, label - (label - 1) % NAMES_WINDOW) :
		     names_add_label(names, 0, "[unknown]", "")))
		return 0;
	if (!is_waiting(names, label)) {
		msg_error("an event names function %u, which the module does not know", label);
		return 0;
	}
	name = names->labels.items[label];
	func = (struct func){ name, name + strlen(name) + 1 };
	if (!strncmp(func.module, KTRAIL_USER_PREFIX, prefix))
		func = (struct func){ name, func.module + prefix, SPACE_USER };
	*array_slot(&names->funcs, label) = catalog_add_func(names->catalog, &func);
	names->labels.items[label] = NULL;
	free(name);
	return names->funcs.items[label];
}

static int need_node(struct names *names, uint32_t id)
{
	if (!has_node(names, id) && names->fetch_nodes(names, id - (id - 1) % NAMES_NODE_WINDOW))
		return -1;
	if (!has_node(names, id))
		return msg_error("an event names stack %u, which the module does not know", id);
	return 0;
}

static uint32_t add_places(struct names *names, struct kernel_place *places, size_t count, bool cut)
{
	frame_array frames = { 0 };
	uint32_t id;

	array_reserve(&frames, count + 1);
	for (size_t i = 0; i < count; i++) {
		places[i].exact =
			i && kernel_is_entry(
				     catalog_func(names->catalog, places[i - 1].frame.func)->name);
		kernel_sources_add(&names->sources, names->catalog, &places[i], &frames);
	}
	id = catalog_add_stack(names->catalog, &(struct stack){ frames.items, frames.count, cut });
	array_free(&frames);
	return id;
}

static uint32_t add_stack(struct names *names, uint32_t id, bool cut)
{
	struct kernel_place places[KTRAIL_MAX_FRAMES];
	size_t count = 0;

	/* The chain runs inwards, so the array fills from its end. */
	while (id) {
		struct ktrail_stack_node node;
		uint32_t func;

		if (count == KTRAIL_MAX_FRAMES) {
			msg_error("the module sent a stack of over %u frames", KTRAIL_MAX_FRAMES);
			return 0;
		}
		if (need_node(names, id))
			return 0;
		node = names->nodes.items[id];
		func = names_func(names, node.label);
		if (!func)
			return 0;
		places[KTRAIL_MAX_FRAMES - ++count] =
			(struct kernel_place){ { func, node.offset },
					       map_get(&names->cold, node.label) };
		id = node.callee;
	}
	return add_places(names, places + KTRAIL_MAX_FRAMES - count, count, cut);
}

uint32_t names_stack(struct names *names, uint32_t stack)
{
	uint32_t id;

	if (stack_index(stack) < names->stacks.count && names->stacks.items[stack_index(stack)])
		return names->stacks.items[stack_index(stack)];
	id = add_stack(names, stack & ~KTRAIL_STACK_CUT, stack & KTRAIL_STACK_CUT);
	if (id)
		*array_slot(&names->stacks, stack_index(stack)) = id;
	return id;
}

uint32_t names_task(struct names *names, const struct ktrail_task_record *record)
{
	const size_t skip = offsetof(struct ktrail_task_record, key);
	struct recent_task *recent = &names->recent_tasks[record->tid % NAMES_RECENT_TASKS];
	char comm[KTRAIL_COMM_LEN + 1] = "";
	struct task task = { record->key, record->pid, record->tid, comm };

	if (recent->id &&
	    !memcmp((char *)&recent->record + skip, (char *)record + skip, sizeof(*record) - skip))
		return recent->id;
	memcpy(comm, record->comm, KTRAIL_COMM_LEN);
	recent->record = *record;
	recent->id = catalog_add_task(names->catalog, &task);
	return recent->id;
}

void names_interpret(struct names *names, uint32_t func, bool at_return, const void *data,
		     size_t size)
{
	struct raw_values raw = { .at_return = at_return };

	if (!names->interpreter || !func || size < sizeof(raw.tag))
		return;
	memcpy(&raw.tag, data, sizeof(raw.tag));
	raw.func = catalog_func(names->catalog, func);
	raw.data = (const char *)data + sizeof(raw.tag);
	raw.size = size - sizeof(raw.tag);
	interpreter_read(names->interpreter, &raw, &names->values);
}

const struct values *names_take_values(struct names *names)
{
	struct values *values = names_scratch(names, sizeof(*values) + names->values.length);

	*values = (struct values){ (const uint8_t *)(values + 1), names->values.length };
	if (values->size)
		memcpy(values + 1, names->values.data, values->size);
	names->values.length = 0;
	return values;
}

void *names_scratch(struct names *names, size_t size)
{
	array_push(&names->scratch, xmalloc(size));
	return *array_last(&names->scratch);
}

void names_end_batch(struct names *names)
{
	while (names->scratch.count)
		free(names->scratch.items[--names->scratch.count]);
}
