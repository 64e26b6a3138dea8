/* SPDX-License-Identifier: GPL-2.0 */
/* Interned stacks: a tree of return addresses that grows from the nearest caller outwards. */
#ifndef KT_CORE_STACK_H
#define KT_CORE_STACK_H

#include <linux/hash.h>

#include "arch.h"
#include "uapi/ktrail.h"

struct kt_stack_node {
	unsigned long ip; /* 0 once its code has been unloaded */
	struct kt_stack_node *next; /* in the hash bucket */
	u32 id; /* 0 until it is complete */
	u32 callee;
#ifdef CONFIG_UNWINDER_ORC
	struct kt_arch_orc step;
#endif
	bool exact; /* @ip is where an exception struck, not a return address */

	/* Under kt_lock. */
	bool named : 1;
	bool marked : 1;
	u32 label;
	u32 offset;
};

struct kt_stack_chunk {
	u32 successor; /* the first id of the chunk to be used next, or 0 */
	bool garbage; /* during a sweep, as far as is known */
	struct kt_stack_node nodes[];
};

/* From this up, a callee means that the node is in no stack, and only keeps a fact about its address. */
#define KT_NODE_ASIDE 0x40000000U

/* How the hot path finds nodes. It may be replaced by an empty one, so one stack uses one. */
struct kt_stack_index {
	struct kt_stacks *stacks;
	u32 shift;
	struct kt_stack_node *buckets[];
};

/* The stacks of one session, or of one rule that has none. */
struct kt_stacks {
	struct kt_stack_index *index;
	atomic_t last; /* the id that was last given out */
	u32 chunk_bits;
	u32 most_chunks;

	/* Under kt_pool_lock. These count chunks. */
	struct list_head list;
	u32 total;
	u32 made; /* ever */
	u32 indexed_from; /* so many had been begun when the index was new */
	u32 survivors; /* of the last sweep, or as many as when it was asked for */
	struct kt_stack_chunk *chunks[];
};

static __always_inline struct kt_stack_node **kt_stack_bucket(struct kt_stack_index *index,
							      u32 callee, unsigned long ip)
{
	return &index->buckets[__hash_32(ip + callee) >> index->shift];
}

static __always_inline struct kt_stack_node *kt_stack_find(struct kt_stack_index *index, u32 callee,
							   unsigned long ip)
{
	struct kt_stack_node *node = READ_ONCE(*kt_stack_bucket(index, callee, ip));

	while (node && (READ_ONCE(node->ip) != ip || node->callee != callee))
		node = node->next;
	return node;
}

/* Inside kt_cpu_enter(). NULL if there is no room. */
struct kt_stack_node *kt_stack_add(struct kt_stack_index *index, const struct kt_stack_node *node);

/* Inside kt_cpu_enter() or under kt_lock. NULL if there is no such node. */
struct kt_stack_node *kt_stack_node_by_id(const struct kt_stacks *stacks, u32 id);

extern struct list_head kt_all_stacks; /* changed under both locks */

#define for_each_stack_node(stacks, node, id)                             \
	for (id = 0; (id = kt_stacks_next_id(stacks, id + 1, U32_MAX)) && \
		     (node = kt_stack_node_by_id(stacks, id));)

/* Under kt_lock. */
struct kt_stacks *kt_stacks_new(void);
void kt_stacks_free(struct kt_stacks *stacks);
u32 kt_stacks_next_id(const struct kt_stacks *stacks, u32 from, u32 end);
unsigned long kt_stacks_total(void);

/*
 * Under both locks, while no reader knows any id. After the first, new records use no old node.
 * The last frees the old nodes that have not been marked in between.
 */
int kt_stacks_begin_sweep(struct kt_stacks *stacks);
void kt_stacks_mark(struct kt_stacks *stacks, u32 id, void (*mark_label)(u32 label));
void kt_stacks_end_sweep(struct kt_stacks *stacks);

/* Under kt_pool_lock. Returns whether some have doubled since they were last swept. */
bool kt_stacks_grow_all(void);

#endif
