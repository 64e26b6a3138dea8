// SPDX-License-Identifier: GPL-2.0
/* Reduces a call tree to what two runs can share, without times, addresses or interrupts. */
#include "views/diff/path_tree.h"

#include "base/map.h"
#include "base/message.h"
#include "base/text.h"
#include "model/upstream.h"
#include "views/value_text.h"

static uint64_t hash_text(uint64_t seed, const char *text)
{
	return hash_bytes(seed, text, strlen(text) + 1);
}

uint64_t path_tree_name(const struct func *func)
{
	char *name = func->space == SPACE_KERNEL ? upstream_name(func->name) : NULL;
	uint64_t hash = hash_text(0, name ?: func->name);

	free(name);
	return hash;
}

/* Other results are addresses, times and counts, which differ between any two runs. */
static uint64_t ending_of(const struct call_node *call_node, bool results)
{
	struct call call = { .return_values = call_node->return_values };
	struct value result;

	if (outcome_is_death(call_node->outcome))
		return call_node->outcome;
	if (!results || !call_result(&call, &result))
		return 0;
	return hash_text(0, result.flags & VALUE_ERROR ? result.text : result.number ? "1" : "0");
}

static uint64_t strings_of(const struct call_node *call_node)
{
	struct value value;
	uint64_t hash = 0;

	for (struct values rest = call_node->entry_values; values_next(&rest, &value);)
		if (value.type == VALUE_STRING)
			hash = hash_text(hash, value.text);
	return hash;
}

static struct path_node *make_path_nodes(struct path_tree *path_tree,
					 const struct call_node *parent, bool results);

static struct path_node *make_path_node(struct path_tree *path_tree,
					const struct call_node *call_node, bool results)
{
	struct path_node *path_node = arena_take(&path_tree->arena, sizeof(*path_node));

	*path_node = (struct path_node){
		.call_node = call_node,
		.first = make_path_nodes(path_tree, call_node, results),
		.name = path_tree_name(call_node->func),
		.ending = ending_of(call_node, results),
		.strings = strings_of(call_node),
		.duration = call_node->duration,
		.repeats = 1,
		.size = 1,
	};
	path_node->shape =
		hash_bytes(path_node->name, &path_node->ending, sizeof(path_node->ending));
	for (const struct path_node *callee = path_node->first; callee; callee = callee->next) {
		uint64_t parts[] = { callee->shape, callee->repeats };

		path_node->shape = hash_bytes(path_node->shape, parts, sizeof(parts));
		path_node->size += callee->size * callee->repeats;
	}
	return path_node;
}

static struct path_node *make_path_nodes(struct path_tree *path_tree,
					 const struct call_node *parent, bool results)
{
	struct path_node *first = NULL, *last = NULL;

	for (const struct call_node *call_node = parent->first; call_node;
	     call_node = call_node->next) {
		struct path_node *path_node;

		if (!call_node->func || (parent->func && call_node->context != parent->context))
			continue;
		path_node = make_path_node(path_tree, call_node, results);
		if (last && last->shape == path_node->shape &&
		    last->strings == path_node->strings &&
		    last->call_node->stack == call_node->stack) {
			last->repeats++;
			last->duration += path_node->duration;
		} else {
			*(last ? &last->next : &first) = path_node;
			last = path_node;
		}
	}
	return first;
}

static bool mentions(struct values values, const char *text)
{
	struct value value;

	while (values_next(&values, &value))
		if (value.type == VALUE_STRING && strstr(value.text, text))
			return true;
	return false;
}

static const struct call_node *find_by_text(const struct path_tree *path_tree, const char *text)
{
	for (const struct call_node *call_node = path_tree->forest->root.first; call_node;
	     call_node = call_node->next)
		if (mentions(call_node->entry_values, text) ||
		    mentions(call_node->return_values, text))
			return call_node;
	msg_error("--call: no outermost call in %s has '%s' in a string", path_tree->file, text);
	msg_hint("'ktrail tree -D 1' shows them%s",
		 path_tree->forest->run.command ? "; values are recorded with --args or -A" : "");
	return NULL;
}

static const struct call_node *find_by_number(const struct path_tree *path_tree, long number)
{
	const struct call_node *call_node;
	long count = 0;

	for (call_node = path_tree->forest->root.first; call_node; call_node = call_node->next)
		count++;
	if (number < 0)
		number += count + 1;
	for (call_node = path_tree->forest->root.first; call_node && number > 0;
	     call_node = call_node->next)
		if (!--number)
			return call_node;
	msg_error("--call: %s has %ld outermost call%s; 1 is the first and -1 the last",
		  path_tree->file, count, plural(count));
	return NULL;
}

int path_tree_make(struct path_tree *path_tree, const char *call, bool results)
{
	const struct call_node *call_node;
	long number;
	char *end;

	if (!call) {
		path_tree->first = make_path_nodes(path_tree, &path_tree->forest->root, results);
		return 0;
	}
	number = strtol(call, &end, 10);
	call_node = *end ? find_by_text(path_tree, call) : find_by_number(path_tree, number);
	if (call_node)
		path_tree->first = make_path_node(path_tree, call_node, results);
	return call_node ? 0 : -1;
}

static bool has_results(const struct call_node *parent)
{
	struct value result;

	for (const struct call_node *call_node = parent->first; call_node;
	     call_node = call_node->next)
		if (call_result(&(struct call){ .return_values = call_node->return_values },
				&result) ||
		    has_results(call_node))
			return true;
	return false;
}

bool path_tree_has_results(const struct path_tree *path_tree)
{
	return has_results(&path_tree->forest->root);
}
