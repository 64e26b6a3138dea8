/* SPDX-License-Identifier: GPL-2.0 */
/* Reduces a call tree to what two runs can share, without times, addresses or interrupts. */
#ifndef VIEWS_DIFF_PATH_TREE_H
#define VIEWS_DIFF_PATH_TREE_H

#include "model/forest.h"

/* A run of calls that are alike. */
struct path_node {
	const struct call_node *call_node; /* the first of them */
	struct path_node *first; /* of its callees */
	struct path_node *next;
	uint64_t name; /* these four are hashes */
	uint64_t ending; /* which error, or whether the result is zero; and whether it returned */
	uint64_t strings; /* among its arguments */
	uint64_t shape; /* its name and ending, and all beneath it */
	uint64_t duration; /* of all repeats */
	uint32_t repeats;
	uint32_t size; /* calls in one repeat, itself included */
};

struct path_tree {
	const struct forest *forest;
	const char *file; /* as messages name it */
	struct path_node *first;
	struct arena arena;
};

/*
 * Unless @call is NULL, only one outermost call: by its number, where -1 is the last, or the first
 * with that text in a string. Without @results, endings ignore them. Returns 0, or -1 after
 * reporting that there is no such call.
 */
int path_tree_make(struct path_tree *path_tree, const char *call, bool results);

/* Equal for a function's copies, whatever the module, and for a syscall on any processor. */
uint64_t path_tree_name(const struct func *func);

bool path_tree_has_results(const struct path_tree *path_tree);

#endif
