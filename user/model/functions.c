// SPDX-License-Identifier: GPL-2.0
/* A profile summed by function. */
#include "model/functions.h"

#include "base/alloc.h"
#include "base/text.h"

#define PERF_KERNEL "[kernel." /* "[kernel.kallsyms]" or "[kernel.vmlinux]" */

struct summer {
	struct functions *functions;
	const struct profile *profile;
	struct map by_key;
	ARRAY(uint32_t) path; /* the functions of the node's callers */
	ARRAY(uint32_t) open; /* by function: how often it is in the path */
};

static uint32_t find_function(struct summer *summer, const struct node *node, uint32_t group)
{
	/* A command and a function of the same name are two things. */
	uint64_t key = (uint64_t)group << 32 | profile_identity(summer->profile, node) << 1 |
		       (node->kind >= FRAME_GROUP);
	uint32_t index = map_get(&summer->by_key, key);

	if (!index) {
		index = summer->functions->list.count;
		array_push(&summer->functions->list, (struct function){ .group = group });
		map_set(&summer->by_key, key, index);
	}
	return index;
}

static void add_use(struct summer *summer, uint32_t id, uint32_t index)
{
	const struct node *node = &summer->profile->nodes.items[id];
	struct function *function = &summer->functions->list.items[index];
	bool outermost = !(*array_slot(&summer->open, index))++;

	summer->functions->uses[id] = (struct use){ index, function->node, outermost };
	array_push(&summer->path, index);
	function->node = id;
	function->calls += node->calls;
	function->self += node->self;
	function->total += outermost ? node->total : 0;
	if (summer->profile->differential) {
		function->self_before += node->baseline.self;
		function->total_before += outermost ? node->baseline.total : 0;
	}
}

void functions_init(struct functions *functions, const struct profile *profile, bool by_group)
{
	struct summer summer = { functions, profile };
	uint32_t id = 0, depth = 0, group = 0;

	*functions =
		(struct functions){ .uses = xcalloc(profile->nodes.count, sizeof(struct use)) };
	array_push(&functions->list, (struct function){ 0 });
	add_use(&summer, 0, 0);
	while ((id = profile_next(profile, id, true, &depth))) {
		const struct node *node = &profile->nodes.items[id];

		if (depth == 1 && by_group)
			group = node->kind >= FRAME_GROUP ? id : 0;
		while (summer.path.count > depth)
			summer.open.items[summer.path.items[--summer.path.count]]--;
		add_use(&summer, id, find_function(&summer, node, group));
	}
	map_free(&summer.by_key);
	array_free(&summer.path);
	array_free(&summer.open);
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
