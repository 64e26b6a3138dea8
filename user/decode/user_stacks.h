/* SPDX-License-Identifier: GPL-2.0 */
/* Gives names to the user stacks that the module takes. */
#ifndef DECODE_USER_STACKS_H
#define DECODE_USER_STACKS_H

#include "base/map.h"
#include "ktrail.h"
#include "symbols/symbols.h"

/* Without `symbols`, user stacks are passed over. */
struct user_stacks {
	struct symbols *symbols;
	struct catalog *catalog;
	bool no_unwinding; /* copied stacks are left out, and counted as cut */
	int64_t log_offset;
	struct map copies
		[2]; /* stacks by the ids of copies that nothing has claimed yet; newer first */
	struct map joined;
};

/* One ring's latest copy of a stack. A zeroed one is empty. */
struct ring_stack_copy {
	struct ktrail_copy_record record;
	struct registers registers;
	uint64_t time;
	uint32_t missing; /* bytes that are still to come */
	uint8_t *memory; /* the stack ends where this does */
};

void user_stacks_release(struct user_stacks *stacks);

/* These take COPY and BYTES records, and return false if they are impossible. */
bool user_stacks_begin_copy(struct user_stacks *stacks, struct ring_stack_copy *copy,
			    const struct ktrail_copy_record *record, uint64_t time);
bool user_stacks_add_bytes(struct user_stacks *stacks, struct ring_stack_copy *copy,
			   const struct ktrail_record *record);

/* A struct ktrail_user_stack of @size bytes, met @count times, as a catalog id or 0. */
uint32_t user_stacks_name(struct user_stacks *stacks, const void *stack, size_t size, uint32_t pid,
			  uint64_t time, uint64_t count);

/* Either may be 0. */
uint32_t user_stacks_join(struct user_stacks *stacks, uint32_t kernel, uint32_t user);

#endif
