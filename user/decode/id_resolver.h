/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the ids in a session's records into catalog ids, asking the module about new ones. */
#ifndef DECODE_ID_RESOLVER_H
#define DECODE_ID_RESOLVER_H

#include "base/array.h"
#include "base/buffer.h"
#include "decode/user_stacks.h"
#include "model/catalog.h"
#include "model/values.h"
#include "symbols/kernel/source.h"

#define RESOLVER_RECENT_TASKS 256

/* A graph labels every function in the kernel, so labels are fetched a few at a time. */
#define RESOLVER_WINDOW 64
#define RESOLVER_NODE_WINDOW 256

struct interpreter;
struct sched_history;

struct recent_task {
	struct ktrail_task task;
	uint32_t id;
};

struct id_resolver {
	struct catalog *catalog;

	/* These pass a window of labels or nodes, from an id on, to
	 * id_resolver_add_label() or id_resolver_add_node(). */
	int (*fetch_labels)(struct id_resolver *ids, uint32_t first);
	int (*fetch_nodes)(struct id_resolver *ids, uint32_t first);
	void *source;
	bool has_error_paths; /* an EVENT_CALLEE has been decoded */
	struct interpreter *interpreter; /* NULL ignores values */
	struct sched_history *history; /* takes the scheduler's records, unless it is NULL */
	const char *span_end; /* if the latency sums are of spans, the target that ends them */

	ARRAY(char *) labels; /* the name and then the module, until the label is first used */
	ARRAY(uint32_t) funcs; /* by label */
	struct map cold; /* the labels of cold parts */
	struct kernel_sources sources;
	ARRAY(uint32_t) stacks; /* by stack_index() */
	ARRAY(struct ktrail_stack_node) nodes; /* by id */
	struct user_stacks user;
	struct buffer values;
	ARRAY(void *) scratch;

	struct recent_task recent_tasks[RESOLVER_RECENT_TASKS];
};

void id_resolver_release(struct id_resolver *ids);

/* These return 0, or -1 after reporting an id that cannot be. */
int id_resolver_add_label(struct id_resolver *ids, uint32_t label, const char *name,
			  const char *module);
int id_resolver_add_node(struct id_resolver *ids, const struct ktrail_stack_node *node);

/* These return a catalog id, or 0 after reporting the error. */
uint32_t id_resolver_func(struct id_resolver *ids, uint32_t label);
uint32_t id_resolver_stack(struct id_resolver *ids, uint32_t stack);
uint32_t id_resolver_task(struct id_resolver *ids, const struct ktrail_task *task);

/* Interprets a tag and the values after it, and adds them to those that are waiting. */
void id_resolver_interpret(struct id_resolver *ids, uint32_t func, bool at_return, const void *data,
			   size_t size);

/* These give memory that lasts until id_resolver_end_batch(): the waiting values, and any. */
const struct values *id_resolver_take_values(struct id_resolver *ids);
void *id_resolver_scratch(struct id_resolver *ids, size_t size);
void id_resolver_end_batch(struct id_resolver *ids);

/* Moves KTRAIL_STACK_CUT to the lowest bit, which makes stack ids dense. */
static inline uint32_t stack_index(uint32_t stack)
{
	return stack << 1 | stack >> 31;
}

/* These return a catalog id, or 0 if the module would have to be asked. */
static inline uint32_t id_resolver_known_func(const struct id_resolver *ids, uint32_t label)
{
	return likely(label < ids->funcs.count) ? ids->funcs.items[label] : 0;
}

static inline uint32_t id_resolver_known_stack(const struct id_resolver *ids, uint32_t stack)
{
	return likely(stack_index(stack) < ids->stacks.count) ?
		       ids->stacks.items[stack_index(stack)] :
		       0;
}

#endif
