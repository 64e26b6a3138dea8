/* SPDX-License-Identifier: GPL-2.0 */
/* Decodes the samples that the module takes for profiles, and names their tasks and stacks. */
#ifndef DECODE_RAW_SAMPLE_H
#define DECODE_RAW_SAMPLE_H

#include "decode/id_resolver.h"
#include "model/event.h"

/* Catalog ids. A stack is 0 if it was not asked for, or if there is none. */
struct task_stacks {
	uint32_t task;
	uint32_t kernel_stack;
	uint32_t user_stack;
};

/* One thing that happened or, from a table, many with the same stacks. */
struct raw_sample {
	uint64_t count;
	uint64_t weight; /* of them all: ns, bytes, or faults */
	union {
		uint64_t address; /* of an allocation or a free */
		uint64_t runnable; /* of a wait: the ns then spent waiting for a CPU */
	};
	uint32_t flags; /* KTRAIL_KEY_*; with OVERFLOW or FREE, no task is known */
	struct task_stacks own;
	struct task_stacks waker; /* its task is 0 if no wake-up was seen */
};

/*
 * Completes @event, whose time and CPU are set, from a key of @size bytes. It lasts until
 * id_resolver_end_batch(). Returns 0, or -1 after reporting the error.
 */
int raw_sample_event(struct id_resolver *ids, const struct ktrail_key *key, size_t size,
		     const struct raw_sample *figures, struct event *event);

#endif
