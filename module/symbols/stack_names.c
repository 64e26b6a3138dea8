// SPDX-License-Identifier: GPL-2.0
/* Names the nodes of stacks: when a reader asks, or just before their code is unloaded. */
#include "core/cpu.h"
#include "core/lock.h"
#include "core/stack.h"
#include "symbols/index.h"
#include "symbols/label.h"
#include "symbols/stack_names.h"

static int name(struct kt_stack_node *node)
{
	/* After a call that never returns, the return address is already the next function's. */
	const unsigned long back = !node->exact;
	struct kt_location location;
	int label = 0;

	lockdep_assert_held(&kt_lock);
	if (node->named)
		return 0;
	if (kt_symbols_locate(node->ip - back, &location)) {
		label = kt_label_intern(location.name, location.module);
		if (label < 0)
			return label;
		node->offset = location.offset + back;
	}
	node->label = label;
	node->named = true;
	return 0;
}

int kt_stack_describe(struct kt_stack_node *node, struct ktrail_stack_node *out)
{
	int err = name(node);

	*out = (struct ktrail_stack_node){ node->id, node->callee, node->label, node->offset };
	return err;
}

/* The code is about to go: keep its names, and never match its addresses again. */
void kt_stack_retire(const struct module *module, bool init_only)
{
	struct kt_stacks *stacks;
	struct kt_stack_node *node;
	u32 id;

	if (!list_empty(&kt_all_stacks))
		kt_cpu_sync();
	list_for_each_entry(stacks, &kt_all_stacks, list) {
		for_each_stack_node(stacks, node, id)
		{
			if (!kt_module_covers(module, node->ip - !node->exact, init_only))
				continue;
			/* With no memory for its name, the frame is unknown rather than misnamed. */
			name(node);
			node->named = true;
			WRITE_ONCE(node->ip, 0);
		}
		cond_resched();
	}
}
