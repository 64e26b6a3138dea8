/* SPDX-License-Identifier: GPL-2.0 */
/* Queues the call tree's lines until they can no longer fold, or take too much room. */
#ifndef VIEWS_TREE_QUEUE_H
#define VIEWS_TREE_QUEUE_H

#include "views/tree/open_tree.h"
#include "views/tree/text.h"

/* Start with the first two. */
struct tree_queue {
	struct tree_printer printer;
	bool fold;
	int64_t credit; /* each line, printed or waiting, takes one */
	struct block pending; /* the latest whole tree, which the next may repeat */
	struct open_tree *spare;
	size_t waiting; /* bytes in open trees */
};

struct open_tree *queue_new_tree(struct tree_queue *queue);

/* After each change to an open tree. True if all open trees should be printed, to make room. */
bool queue_account(struct tree_queue *queue, struct open_tree *open_tree);

/* Prints what an open tree has so far. */
void queue_print_tree(struct tree_queue *queue, struct open_tree *open_tree);

/* These take an open tree whose calls are over, and the lines of a block that stands alone. */
void queue_finish_tree(struct tree_queue *queue, struct open_tree *open_tree);
void queue_set_pending(struct tree_queue *queue, struct block *block);

void queue_print_pending(struct tree_queue *queue);
void queue_free(struct tree_queue *queue);

#endif
