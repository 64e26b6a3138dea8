/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the ids in a session's records into catalog ids, asking the module about new ones. */
#ifndef DECODE_NAMES_H
#define DECODE_NAMES_H

#include "base/array.h"
#include "base/buffer.h"
#include "decode/user_stacks.h"
#include "model/catalog.h"
#include "model/values.h"
#include "symbols/kernel/source.h"

#define NAMES_RECENT_TASKS 256

/* A graph labels every function in the kernel, so labels are fetched a few at a time. */
#define NAMES_WINDOW 64
#define NAMES_NODE_WINDOW 256

struct interpreter;

struct recent_task {
	struct ktrail_task_record record;
	uint32_t id;
};

struct names {
	struct catalog *catalog;

	/* These pass a window of labels or nodes, from an id on, to
	 * names_add_label() or names_add_node(). */
	int (*fetch_labels)(struct names *names, uint32_t first);
	int (*fetch_nodes)(struct names *names, uint32_t first);
	void *source;
	struct interpreter *interpreter; /* NULL ignores values */

	ARRAY(char *) labels; /* the name and then the module, until the label is first used */
	ARRAY(uint32_t) funcs; /* by label */
	struct map cold; /* the labels of cold parts */
	struct kernel_sources sources;
	ARRAY(uint32_t) stacks; /* by stack_index() */
	ARRAY(struct ktrail_stack_node) nodes; /* by id */
	struct user_stacks user;
	struct buffer values;
	ARRAY(void *) scratch;

	struct recent_task recent_tasks[NAMES_RECENT_TASKS];
};

void names_release(struct names *names);

/* These return 0, or -1 after reporting an id that cannot be. */
int names_add_label(struct names *names, uint32_t label, const char *name, const char *module);
int names_add_node(struct names *names, const struct ktrail_stack_node *node);

/* These return a catalog id, or 0 after reporting the error. */
uint32_t names_func(struct names *names, uint32_t label);
uint32_t names_stack(struct names *names, uint32_t stack);
uint32_t names_task(struct names *names, const struct ktrail_task_record *record);

/* Interprets a tag and the values after it, and adds them to those that are waiting. */
void names_interpret(struct names *names, uint32_t func, bool at_return, const void *data,
		     size_t size);

/* These give memory that lasts until names_end_batch(): the waiting values, and any. */
const struct values *names_take_values(struct names *names);
void *names_scratch(struct names *names, size_t size);
void names_end_batch(struct names *names);

/* Moves KTRAIL_STACK_CUT to the lowest bit, which makes stack ids dense. */
static inline uint32_t stack_index(uint32_t stack)
{
	return stack << 1 | stack >> 31;
}

#endif
