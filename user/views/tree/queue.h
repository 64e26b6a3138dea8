/* SPDX-License-Identifier: GPL-2.0 */
/* Holds the tree's lines until they can no longer fold, or take too much room. */
#ifndef VIEWS_TREE_QUEUE_H
#define VIEWS_TREE_QUEUE_H

#include "views/tree/draft.h"
#include "views/tree/text.h"

/* Start with the first two. */
struct tree_queue {
	struct tree_pen pen;
	bool fold;
	int64_t credit; /* each line, printed or waiting, takes one */
	struct block pending; /* the latest whole tree, which the next may repeat */
	struct draft *spare;
	size_t waiting; /* bytes in drafts */
};

struct draft *queue_new_draft(struct tree_queue *queue);

/* After each change to a draft. True if all drafts should be printed, to make room. */
bool queue_account(struct tree_queue *queue, struct draft *draft);

/* Prints what a draft has so far. */
void queue_print_draft(struct tree_queue *queue, struct draft *draft);

/* These take a draft whose calls are over, and the lines of a block that stands alone. */
void queue_finish_draft(struct tree_queue *queue, struct draft *draft);
void queue_set_pending(struct tree_queue *queue, struct block *block);

void queue_print_pending(struct tree_queue *queue);
void queue_free(struct tree_queue *queue);

#endif
