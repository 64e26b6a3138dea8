/* SPDX-License-Identifier: GPL-2.0 */
/* Queues the call tree's lines until they can no longer fold, or take too much room. */
#ifndef VIEWS_TREE_QUEUE_H
#define VIEWS_TREE_QUEUE_H

#include "views/tree/open_tree.h"
#include "views/tree/text.h"

/* It waits for its grafts, or behind one that does. */
struct held_block {
	struct block block;
	struct line_position owner;
	uint64_t since; /* the run's time when it came */
	bool whole; /* it is all of its tree */
};

/* Start with the first two. */
struct tree_queue {
	struct tree_printer printer;
	bool fold;
	int64_t credit; /* each line, printed or waiting, takes one */
	struct block pending; /* the latest whole tree, which the next may repeat */
	struct open_tree *spare;
	size_t waiting; /* bytes in open trees */
	ARRAY(struct held_block) held;
	size_t released; /* of those */
	size_t held_size; /* bytes in them, and in all grafts */
};

struct open_tree *queue_new_tree(struct tree_queue *queue);

/* After each change to an open tree. True if all open trees should be printed, to make room. */
bool queue_account(struct tree_queue *queue, struct open_tree *open_tree);

/* Prints what an open tree has so far. If it is work, it is shown apart from then on. */
void queue_print_tree(struct tree_queue *queue, struct open_tree *open_tree);

/* These take an open tree whose calls are over, and the lines of a block that stands alone. */
void queue_finish_tree(struct tree_queue *queue, struct open_tree *open_tree);
void queue_set_pending(struct tree_queue *queue, struct block *block);

/* Prints the held blocks that need wait no longer, and those that came before `overdue`. */
void queue_release(struct tree_queue *queue, uint64_t overdue);

void queue_print_pending(struct tree_queue *queue);
void queue_free(struct tree_queue *queue);

#endif
