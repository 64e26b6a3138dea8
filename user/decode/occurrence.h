/* SPDX-License-Identifier: GPL-2.0 */
/* What the module's profiles give, once the stacks in it have names. */
#ifndef DECODE_OCCURRENCE_H
#define DECODE_OCCURRENCE_H

#include "decode/names.h"
#include "model/event.h"

/* Catalog ids. A stack is 0 if it was not asked for, or if there is none. */
struct party {
	uint32_t task;
	uint32_t kernel_stack;
	uint32_t user_stack;
};

/* One thing that happened or, from a table, many with the same stacks. */
struct occurrence {
	uint64_t count;
	uint64_t weight; /* of them all: ns, bytes, or faults */
	union {
		uint64_t address; /* of an allocation or a free */
		uint64_t runnable; /* of a wait: the ns then spent waiting for a CPU */
	};
	uint32_t flags; /* KTRAIL_KEY_*; with OVERFLOW or FREE, no party is known */
	struct party party;
	struct party waker; /* its task is 0 if no wake-up was seen */
};

/*
 * Completes @event, whose time and CPU are set, from a key of @size bytes. It lasts until
 * names_end_batch(). Returns 0, or -1 after reporting the error.
 */
int occurrence_event(struct names *names, const struct ktrail_key *key, size_t size,
		     const struct occurrence *figures, struct event *event);

#endif
