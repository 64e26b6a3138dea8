// SPDX-License-Identifier: GPL-2.0
/* Holds the tree's lines until they can no longer fold, or take too much room. */
#include "views/tree/queue.h"

#include "base/alloc.h"

/* Beyond these sizes a tree is printed in parts. */
#define DRAFT_LIMIT (1 << 20)
#define WAITING_LIMIT (8 << 20)
/* A spare with a larger block would hand it to a thread that may sleep on it for long. */
#define SPARE_LIMIT (16 << 10)

static void print_block(struct tree_queue *queue, struct block *block, struct place owner)
{
	tree_text_block(&queue->pen, block, owner);
	queue->credit -= queue->pen.extra_lines;
	queue->pen.extra_lines = 0;
	block_clear(block);
}

void queue_print_pending(struct tree_queue *queue)
{
	print_block(queue, &queue->pending, (struct place){ 0 });
}

void queue_set_pending(struct tree_queue *queue, struct block *block)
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

void queue_print_draft(struct tree_queue *queue, struct draft *draft)
{
	if (!draft || !draft->block.lines.count)
		return;
	queue_print_pending(queue);
	draft->printed += draft->block.lines.count;
	print_block(queue, &draft->block, draft->owner);
	block_free(&draft->block);
	queue->waiting -= draft->size;
	draft->size = draft->lines = 0;
}

struct draft *queue_new_draft(struct tree_queue *queue)
{
	struct draft *draft = queue->spare ?: xcalloc(1, sizeof(*draft));

	queue->spare = NULL;
	draft->fold = queue->fold;
	draft->printed = draft->size = draft->lines = 0;
	return draft;
}

bool queue_account(struct tree_queue *queue, struct draft *draft)
{
	queue->waiting += block_size(&draft->block) - draft->size;
	queue->credit -= draft->block.lines.count - draft->lines;
	draft->size = block_size(&draft->block);
	draft->lines = draft->block.lines.count;
	if (draft->size > DRAFT_LIMIT)
		queue_print_draft(queue, draft);
	return queue->waiting > WAITING_LIMIT;
}

void queue_finish_draft(struct tree_queue *queue, struct draft *draft)
{
	struct block *block = &draft->block;

	if (draft->printed) {
		queue_print_draft(queue, draft);
	} else {
		queue->waiting -= draft->size;
		queue_set_pending(queue, block);
	}
	if (block->lines.capacity * sizeof(struct line) + block->text.capacity > SPARE_LIMIT)
		block_free(block);
	draft_free(queue->spare);
	queue->spare = draft;
}

void queue_free(struct tree_queue *queue)
{
	draft_free(queue->spare);
	block_free(&queue->pending);
}
