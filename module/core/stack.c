// SPDX-License-Identifier: GPL-2.0
/*
 * Stores stack nodes. The hot path adds them without a lock, in chunks that the worker has allocated
 * ahead of it.
 */
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "core/cpu.h"
#include "core/lock.h"
#include "core/memory.h"
#include "core/stack.h"
#include "core/worker.h"

#define MOST_NODES (1U << 24)
#define CHUNK_BITS 10
#define INDEX_BITS 15

/* Chunks that are kept ready: this many, or a third of all. */
#define AHEAD 64U

static unsigned int limit = MOST_NODES;
KT_BOUNDED_PARAM(stack_nodes, limit, 16, MOST_NODES);
MODULE_PARM_DESC(stack_nodes, "The most frames kept for a session's distinct stacks (16777216)");

LIST_HEAD(kt_all_stacks);

static struct kt_stack_chunk *chunk_of(const struct kt_stacks *stacks, u32 id)
{
	const u32 number = id >> stacks->chunk_bits;

	return number < stacks->most_chunks ? READ_ONCE(stacks->chunks[number]) : NULL;
}

static u32 index_in_chunk(const struct kt_stacks *stacks, u32 id)
{
	return id & (BIT(stacks->chunk_bits) - 1);
}

struct kt_stack_node *kt_stack_node_by_id(const struct kt_stacks *stacks, u32 id)
{
	struct kt_stack_chunk *chunk = chunk_of(stacks, id);
	struct kt_stack_node *node = chunk ? &chunk->nodes[index_in_chunk(stacks, id)] : NULL;

	/* Pairs with the release in kt_stack_add(). */
	return node && smp_load_acquire(&node->id) ? node : NULL;
}

/* The first id of a node from @from up to @end, or 0. */
u32 kt_stacks_next_id(const struct kt_stacks *stacks, u32 from, u32 end)
{
	for (; from < end && from >> stacks->chunk_bits < stacks->most_chunks; from++) {
		if (!chunk_of(stacks, from))
			from |= BIT(stacks->chunk_bits) - 1;
		else if (kt_stack_node_by_id(stacks, from))
			return from;
	}
	return 0;
}

static u32 take_id(struct kt_stacks *stacks)
{
	int last = atomic_read(&stacks->last);
	u32 id;

	do {
		/* Pairs with the release in add_chunk(). */
		id = index_in_chunk(stacks, last + 1) ?
			     last + 1 :
			     smp_load_acquire(&chunk_of(stacks, last)->successor);
	} while (id && !atomic_try_cmpxchg(&stacks->last, &last, id));
	if (!index_in_chunk(stacks, last + 1) && READ_ONCE(stacks->total) < stacks->most_chunks)
		kt_worker_wake();
	return id;
}

/* Two CPUs may add the same node at once. Both ids are then right, which is all that matters. */
struct kt_stack_node *kt_stack_add(struct kt_stack_index *index, const struct kt_stack_node *like)
{
	struct kt_stack_node **bucket = kt_stack_bucket(index, like->callee, like->ip);
	const u32 id = take_id(index->stacks);
	struct kt_stack_node *node;

	if (!id)
		return NULL;
	node = &chunk_of(index->stacks, id)->nodes[index_in_chunk(index->stacks, id)];
	*node = *like;
	/* Pairs with the acquire in kt_stack_node_by_id(). */
	smp_store_release(&node->id, id);
	do
		node->next = READ_ONCE(*bucket);
	while (cmpxchg(bucket, node->next, node) != node->next);
	return node;
}

/* Returns it, after making it the successor of @tail. */
static struct kt_stack_chunk *add_chunk(struct kt_stacks *stacks, struct kt_stack_chunk *tail)
{
	struct kt_stack_chunk *chunk = NULL;
	const size_t size = struct_size(chunk, nodes, BIT(stacks->chunk_bits));
	u32 number = 0;

	if (stacks->total < stacks->most_chunks && kt_can_spare(AHEAD * size))
		chunk = __vmalloc(size, KT_GFP | __GFP_ZERO);
	if (!chunk)
		return NULL;
	while (stacks->chunks[number])
		number++;
	/* These pair with the loads in chunk_of() and take_id(). */
	smp_store_release(&stacks->chunks[number], chunk);
	if (tail)
		smp_store_release(&tail->successor, number << stacks->chunk_bits ?: 1);
	WRITE_ONCE(stacks->total, stacks->total + 1);
	stacks->made++;
	return chunk;
}

/* Returns how many chunks are ready after the one in use. */
static u32 line_up(struct kt_stacks *stacks)
{
	struct kt_stack_chunk *tail = chunk_of(stacks, atomic_read(&stacks->last));
	u32 ready = 0;

	for (; tail->successor; ready++)
		tail = chunk_of(stacks, tail->successor);
	while (ready < max(AHEAD, stacks->total / 3) && (tail = add_chunk(stacks, tail)))
		ready++;
	return ready;
}

/* The old nodes keep their ids. Stacks that are met again get new ones. */
static int renew_index(struct kt_stacks *stacks, u32 bits, u32 ready)
{
	struct kt_stack_index *index, *old = stacks->index;

	index = kt_vzalloc(1, struct_size(index, buckets, BIT(bits)));
	if (!index)
		return -ENOMEM;
	index->stacks = stacks;
	index->shift = 32 - bits;
	stacks->indexed_from = stacks->made - ready;
	/* Pairs with the address dependency in kt_arch_unwind_from(). */
	smp_store_release(&stacks->index, index);
	if (old)
		kt_cpu_sync();
	vfree(old);
	return 0;
}

bool kt_stacks_grow_all(void)
{
	struct kt_stacks *stacks;
	bool doubled = false;

	lockdep_assert_held(&kt_pool_lock);
	list_for_each_entry(stacks, &kt_all_stacks, list) {
		const u32 ready = line_up(stacks), bits = 32 - stacks->index->shift;
		const u32 indexed = stacks->made - ready - stacks->indexed_from;

		if (indexed << stacks->chunk_bits > 8 * BIT(bits))
			renew_index(stacks, bits + 4, ready);
		if (stacks->total > 2 * max(stacks->survivors, AHEAD)) {
			stacks->survivors = stacks->total;
			doubled = true;
		}
	}
	return doubled;
}

struct kt_stacks *kt_stacks_new(void)
{
	const u32 bits = min_t(u32, CHUNK_BITS, ilog2(limit) - 2);
	const u32 most = DIV_ROUND_UP(limit, BIT(bits));
	struct kt_stacks *stacks = kvzalloc(struct_size(stacks, chunks, most), GFP_KERNEL);
	bool whole;

	if (!stacks)
		return NULL;
	stacks->chunk_bits = bits;
	stacks->most_chunks = most;
	mutex_lock(&kt_pool_lock);
	whole = !renew_index(stacks, INDEX_BITS, 0) && add_chunk(stacks, NULL) &&
		line_up(stacks) == min(AHEAD, most - 1);
	INIT_LIST_HEAD(&stacks->list);
	if (whole)
		list_add(&stacks->list, &kt_all_stacks);
	mutex_unlock(&kt_pool_lock);
	if (whole)
		return stacks;
	kt_stacks_free(stacks);
	return NULL;
}

void kt_stacks_free(struct kt_stacks *stacks)
{
	u32 number;

	if (!stacks)
		return;
	mutex_lock(&kt_pool_lock);
	list_del(&stacks->list);
	mutex_unlock(&kt_pool_lock);
	for (number = 0; number < stacks->most_chunks; number++)
		vfree(stacks->chunks[number]);
	vfree(stacks->index);
	kvfree(stacks);
}

/* How many nodes there is memory for. */
unsigned long kt_stacks_total(void)
{
	const struct kt_stacks *stacks;
	unsigned long total = 0;

	list_for_each_entry(stacks, &kt_all_stacks, list)
		total += READ_ONCE(stacks->total) << stacks->chunk_bits;
	return total;
}

int kt_stacks_begin_sweep(struct kt_stacks *stacks)
{
	const u32 ready = line_up(stacks);
	struct kt_stack_chunk *chunk;
	u32 number;

	for (number = 0; number < stacks->most_chunks; number++) {
		if (stacks->chunks[number])
			stacks->chunks[number]->garbage = true;
	}
	chunk = chunk_of(stacks, atomic_read(&stacks->last));
	for (; chunk; chunk = chunk->successor ? chunk_of(stacks, chunk->successor) : NULL)
		chunk->garbage = false;
	return renew_index(stacks, INDEX_BITS, ready);
}

/* @id may be anything. */
void kt_stacks_mark(struct kt_stacks *stacks, u32 id, void (*mark_label)(u32 label))
{
	struct kt_stack_node *node;

	for (; (node = kt_stack_node_by_id(stacks, id)) && !node->marked; id = node->callee) {
		node->marked = true;
		chunk_of(stacks, id)->garbage = false;
		mark_label(node->label);
	}
}

void kt_stacks_end_sweep(struct kt_stacks *stacks)
{
	struct kt_stack_node *node;
	u32 number, id;

	for (number = 0; number < stacks->most_chunks; number++) {
		struct kt_stack_chunk *chunk = stacks->chunks[number];

		if (!chunk || !chunk->garbage)
			continue;
		WRITE_ONCE(stacks->chunks[number], NULL);
		WRITE_ONCE(stacks->total, stacks->total - 1);
		vfree(chunk);
	}
	for_each_stack_node(stacks, node, id) node->marked = false;
	line_up(stacks);
	stacks->survivors = stacks->total;
}
