/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the ids in a session's records into catalog ids, asking the module about new ones. */
#ifndef CAPTURE_NAMES_H
#define CAPTURE_NAMES_H

#include "base/array.h"
#include "ktrail.h"
#include "model/catalog.h"

#define NAMES_RECENT_TASKS 256

struct recent_task {
	struct ktrail_task_record record;
	uint32_t id;
};

struct names {
	struct catalog *catalog;

	/* These pass everything from an id on to names_add_label() or names_add_node(). */
	int (*fetch_labels)(struct names *names, uint32_t first);
	int (*fetch_nodes)(struct names *names, uint32_t first);
	void *source;

	ARRAY(uint32_t) funcs; /* by label */
	ARRAY(uint32_t) stacks; /* by stack_index() */
	ARRAY(struct ktrail_node) nodes; /* by id */
	uint32_t known_labels; /* every id up to these has been fetched */
	uint32_t known_nodes;

	struct recent_task recent_tasks[NAMES_RECENT_TASKS];
};

void names_release(struct names *names);

/* These return 0, or -1 after reporting an id that cannot be. */
int names_add_label(struct names *names, uint32_t label, const char *name, const char *module);
int names_add_node(struct names *names, const struct ktrail_node *node);

/* These return a catalog id, or 0 after reporting the error. */
uint32_t names_func(struct names *names, uint32_t label);
uint32_t names_stack(struct names *names, uint32_t stack);
uint32_t names_task(struct names *names, const struct ktrail_task_record *record);

/* Moves KTRAIL_STACK_CUT to the lowest bit, which makes stack ids dense. */
static inline uint32_t stack_index(uint32_t stack)
{
	return stack << 1 | stack >> 31;
}

#endif
