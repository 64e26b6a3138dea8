/* SPDX-License-Identifier: GPL-2.0 */
/* Sums the weights of a merged tree by function. */
#ifndef MODEL_FUNCTIONS_H
#define MODEL_FUNCTIONS_H

#include "model/merged_tree.h"

/* A total counts each stack once, however often the function is in it. */
struct function {
	uint64_t self;
	uint64_t total;
	uint64_t self_before;
	uint64_t total_before;
	uint64_t calls;
	uint32_t node; /* one of its uses; following `next` gives the others */
	uint32_t group; /* the node of its command or interrupt, or 0 */
};

struct node_use {
	uint32_t function; /* an index */
	uint32_t next; /* a node, or 0 */
	bool outermost; /* no caller, however distant, is the same function */
};

struct functions {
	ARRAY(struct function) list; /* the root comes first */
	struct node_use *uses; /* by node */
};

/* The merged tree must be finished. With `by_group`, each command has functions of its own. */
void functions_init(struct functions *functions, const struct merged_tree *tree, bool by_group);
void functions_free(struct functions *functions);

/* Whether it is a kernel module's. */
bool function_in_module(const struct func *func);

/* The file or module, as in "libc.so.6", "[kernel]" or "[ext4]"; "" if unknown. To be freed. */
char *function_object(const struct func *func);

#endif
