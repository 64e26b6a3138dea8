// SPDX-License-Identifier: GPL-2.0
/*
 * Nodes are only ever added, without a lock, so an id keeps its meaning until the last session
 * ends. They get their names when a reader asks, or just before their code is unloaded.
 */
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "cpu.h"
#include "engine.h"
#include "label.h"
#include "stack.h"
#include "symbols.h"

static unsigned int capacity = 65536;
KT_BOUNDED_PARAM(stack_nodes, capacity, 16, 1 << 24);
MODULE_PARM_DESC(stack_nodes, "Frames kept for all distinct stacks, 32 bytes each (65536)");

struct kt_node *kt_nodes;
u32 kt_stack_buckets[1 << KT_STACK_BUCKET_BITS];
static atomic_t last;

/* Two CPUs may add the same node at once. Both ids are then right, which is all that matters. */
u32 kt_stack_add(const struct kt_node *node)
{
	u32 *bucket = kt_stack_bucket(node->callee, node->ip);
	u32 id = atomic_fetch_add_unless(&last, 1, capacity) + 1;

	if (id > capacity)
		return 0;
	kt_nodes[id] = *node;
	do
		kt_nodes[id].next = READ_ONCE(*bucket);
	while (cmpxchg(bucket, kt_nodes[id].next, id) != kt_nodes[id].next);
	return id;
}

int kt_stack_start(void)
{
	kt_nodes = kt_vzalloc(capacity + 1, sizeof(*kt_nodes));
	return kt_nodes ? 0 : -ENOMEM;
}

void kt_stack_stop(void)
{
	vfree(kt_nodes);
	kt_nodes = NULL;
	atomic_set(&last, 0);
	memset(kt_stack_buckets, 0, sizeof(kt_stack_buckets));
}

/* Every node up to the returned id is complete. */
u32 kt_stack_last(void)
{
	u32 id = atomic_read(&last);

	kt_cpu_sync();
	return id;
}

static int name(struct kt_node *node)
{
	/* After a call that never returns, the return address is already the next function's. */
	const unsigned long back = !node->exact;
	struct kt_place place;
	int label = 0;

	lockdep_assert_held(&kt_lock);
	if (node->named)
		return 0;
	if (kt_symbols_locate(node->ip - back, &place)) {
		label = kt_label_intern(place.name, place.module);
		if (label < 0)
			return label;
		node->offset = place.offset + back;
	}
	node->label = label;
	node->named = true;
	return 0;
}

int kt_stack_describe(u32 id, struct ktrail_node *out)
{
	struct kt_node *node = &kt_nodes[id];
	int err = name(node);

	*out = (struct ktrail_node){ id, node->callee, node->label, node->offset };
	return err;
}

/* The code is about to go: keep its names, and never match its addresses again. */
void kt_stack_retire(const struct module *module, bool init_only)
{
	u32 id;

	if (!kt_nodes)
		return;
	for (id = kt_stack_last(); id; id--) {
		struct kt_node *node = &kt_nodes[id];

		if (!kt_module_covers(module, node->ip - !node->exact, init_only))
			continue;
		/* With no memory for its name, the frame is unknown rather than misnamed. */
		name(node);
		node->named = true;
		WRITE_ONCE(node->ip, 0);
	}
}
