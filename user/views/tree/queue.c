// SPDX-License-Identifier: GPL-2.0
/* Queues the call tree's lines until they can no longer fold, or take too much room. */
#include "views/tree/queue.h"

#include "base/alloc.h"

/* Beyond these sizes a tree is printed in parts. */
#define OPEN_TREE_LIMIT (1 << 20)
#define WAITING_LIMIT (8 << 20)
/* Beyond this one it no longer waits for its work. */
#define HELD_LIMIT (32 << 20)
/* A spare with a larger block would hand it to a thread that may sleep on it for long. */
#define SPARE_LIMIT (16 << 10)

static void print_block(struct tree_queue *queue, struct block *block, struct line_position owner)
{
	tree_text_block(&queue->printer, block, owner);
	queue->credit -= queue->printer.extra_lines;
	queue->printer.extra_lines = 0;
	block_clear(block);
}

void queue_print_pending(struct tree_queue *queue)
{
	print_block(queue, &queue->pending, (struct line_position){ 0 });
}

static void set_pending(struct tree_queue *queue, struct block *block)
{
	struct block emptied;

	if (queue->fold && block_absorb(&queue->pending, block)) {
		queue->credit += block->lines.count;
		block_clear(block);
		return;
	}
	queue_print_pending(queue);
	emptied = queue->pending;
	queue->pending = *block;
	*block = emptied;
}

static void pass_on(struct tree_queue *queue, struct block *block, struct line_position owner,
		    bool whole)
{
	if (whole) {
		set_pending(queue, block);
		return;
	}
	queue_print_pending(queue);
	print_block(queue, block, owner);
}

void queue_release(struct tree_queue *queue, uint64_t overdue)
{
	for (; queue->released < queue->held.count; queue->released++) {
		struct held_block *held = &queue->held.items[queue->released];

		if (!grafts_settled(&held->block) && held->since >= overdue &&
		    queue->held_size <= HELD_LIMIT)
			break;
		queue->held_size -= block_footprint(&held->block);
		grafts_expand(&held->block, &queue->printer.columns);
		pass_on(queue, &held->block, held->owner, held->whole);
		block_free(&held->block);
	}
	if (queue->released <= queue->held.count / 2)
		return;
	queue->held.count -= queue->released;
	memmove(queue->held.items, queue->held.items + queue->released,
		queue->held.count * sizeof(struct held_block));
	queue->released = 0;
}

static void submit(struct tree_queue *queue, struct block *block, struct line_position owner,
		   bool whole)
{
	if (likely(!queue->held.count && !block->has_grafts)) {
		pass_on(queue, block, owner, whole);
		return;
	}
	queue->held_size += block_footprint(block);
	array_push(&queue->held, (struct held_block){ block_take(block), owner,
						      queue->printer.columns.run->now, whole });
	queue_release(queue, 0);
}

void queue_set_pending(struct tree_queue *queue, struct block *block)
{
	submit(queue, block, (struct line_position){ 0 }, true);
}

static void leave_graft(struct tree_queue *queue, struct open_tree *open_tree, struct block *lines)
{
	graft_settle(open_tree->graft, lines, &queue->held_size);
	open_tree->graft = NULL;
	queue_release(queue, 0);
}

void queue_print_tree(struct tree_queue *queue, struct open_tree *open_tree)
{
	if (!open_tree || !open_tree->block.lines.count)
		return;
	if (open_tree->graft)
		leave_graft(queue, open_tree, NULL);
	open_tree->printed += open_tree->block.lines.count;
	submit(queue, &open_tree->block, open_tree->owner, false);
	block_free(&open_tree->block);
	queue->waiting -= open_tree->size;
	open_tree->size = open_tree->lines = 0;
}

struct open_tree *queue_new_tree(struct tree_queue *queue)
{
	struct open_tree *open_tree = queue->spare ?: xcalloc(1, sizeof(*open_tree));

	queue->spare = NULL;
	open_tree->fold = queue->fold;
	open_tree->printed = open_tree->size = open_tree->lines = 0;
	return open_tree;
}

bool queue_account(struct tree_queue *queue, struct open_tree *open_tree)
{
	queue->waiting += block_size(&open_tree->block) - open_tree->size;
	queue->credit -= open_tree->block.lines.count - open_tree->lines;
	open_tree->size = block_size(&open_tree->block);
	open_tree->lines = open_tree->block.lines.count;
	if (open_tree->size > OPEN_TREE_LIMIT)
		queue_print_tree(queue, open_tree);
	return queue->waiting > WAITING_LIMIT || queue->held_size > HELD_LIMIT;
}

void queue_finish_tree(struct tree_queue *queue, struct open_tree *open_tree)
{
	struct block *block = &open_tree->block;

	if (open_tree->printed) {
		queue_print_tree(queue, open_tree);
	} else {
		queue->waiting -= open_tree->size;
		if (open_tree->graft)
			leave_graft(queue, open_tree, open_tree->graft->printed ? NULL : block);
		if (block->lines.count)
			queue_set_pending(queue, block);
	}
	if (block->lines.capacity * sizeof(struct line) + block->text.capacity > SPARE_LIMIT)
		block_free(block);
	open_tree_free(queue->spare);
	queue->spare = open_tree;
}

void queue_free(struct tree_queue *queue)
{
	for (size_t i = queue->released; i < queue->held.count; i++) {
		grafts_drop(&queue->held.items[i].block);
		block_free(&queue->held.items[i].block);
	}
	array_free(&queue->held);
	open_tree_free(queue->spare);
	block_free(&queue->pending);
}
