// SPDX-License-Identifier: GPL-2.0
/* Sums the weights of a merged tree by function. */
#include "model/functions.h"

#include "base/alloc.h"
#include "base/text.h"

#define PERF_KERNEL "[kernel." /* "[kernel.kallsyms]" or "[kernel.vmlinux]" */

struct function_totals {
	struct functions *functions;
	const struct merged_tree *tree;
	struct map by_key;
	ARRAY(uint32_t) path; /* the functions of the node's callers */
	ARRAY(uint32_t) open; /* by function: how often it is in the path */
};

static uint32_t find_function(struct function_totals *totals, const struct merged_node *node,
			      uint32_t group)
{
	/* A command and a function of the same name are two things. */
	uint64_t key = (uint64_t)group << 32 | merged_tree_identity(totals->tree, node) << 1 |
		       (node->kind >= FRAME_GROUP);
	uint32_t index = map_get(&totals->by_key, key);

	if (!index) {
		index = totals->functions->list.count;
		array_push(&totals->functions->list, (struct function){ .group = group });
		map_set(&totals->by_key, key, index);
	}
	return index;
}

static void add_use(struct function_totals *totals, uint32_t id, uint32_t index)
{
	const struct merged_node *node = &totals->tree->nodes.items[id];
	struct function *function = &totals->functions->list.items[index];
	bool outermost = !(*array_slot(&totals->open, index))++;

	totals->functions->uses[id] = (struct node_use){ index, function->node, outermost };
	array_push(&totals->path, index);
	function->node = id;
	function->calls += node->calls;
	function->self += node->self;
	function->total += outermost ? node->total : 0;
	if (totals->tree->differential) {
		function->self_before += node->baseline.self;
		function->total_before += outermost ? node->baseline.total : 0;
	}
}

void functions_init(struct functions *functions, const struct merged_tree *tree, bool by_group)
{
	struct function_totals totals = { functions, tree };
	uint32_t id = 0, depth = 0, group = 0;

	*functions =
		(struct functions){ .uses = xcalloc(tree->nodes.count, sizeof(struct node_use)) };
	array_push(&functions->list, (struct function){ 0 });
	add_use(&totals, 0, 0);
	while ((id = merged_tree_next(tree, id, true, &depth))) {
		const struct merged_node *node = &tree->nodes.items[id];

		if (depth == 1 && by_group)
			group = node->kind >= FRAME_GROUP ? id : 0;
		while (totals.path.count > depth)
			totals.open.items[totals.path.items[--totals.path.count]]--;
		add_use(&totals, id, find_function(&totals, node, group));
	}
	map_free(&totals.by_key);
	array_free(&totals.path);
	array_free(&totals.open);
}

void functions_free(struct functions *functions)
{
	array_free(&functions->list);
	free(functions->uses);
}

bool function_in_module(const struct func *func)
{
	return func->space == SPACE_KERNEL && *func->module &&
	       strncmp(func->module, PERF_KERNEL, strlen(PERF_KERNEL));
}

char *function_object(const struct func *func)
{
	bool kernel = func->space == SPACE_KERNEL && *func->module != '[';
	struct buffer text = { 0 };

	buffer_puts(&text, kernel ? "[" : "");
	text_add_safe(&text, kernel && !*func->module ? "kernel" : func->module);
	buffer_puts(&text, kernel ? "]" : "");
	return buffer_string(&text);
}
