/* SPDX-License-Identifier: GPL-2.0 */
/* The options of a profile, and the interface that each kind of profile implements. */
#ifndef CAPTURE_PROFILE_PLAN_H
#define CAPTURE_PROFILE_PLAN_H

#include "control/rule.h"
#include "model/event.h"
#include "symbols/symbols.h"

enum unwind {
	UNWIND_DWARF,
	UNWIND_FP
};

enum stacks {
	STACKS_BOTH,
	STACKS_USER,
	STACKS_KERNEL
};

#define DEFAULT_STACK_SIZE (32 << 10)

struct stack_options {
	enum stacks stacks;
	enum unwind unwind;
	uint32_t size; /* how much of a user stack is copied for DWARF */
	struct symbols_options symbols;
};

/* Numbers are 0 where the user gave none. */
struct profile_plan {
	const struct profile_kind *kind;
	struct rule rule; /* the task filter, the limits and the ring's size */
	char **cmd; /* or NULL */
	const char *command_line;
	bool to_stdout; /* the recording goes there, so the command must not write there too */

	struct stack_options stack;
	uint64_t frequency;
	uint32_t states; /* see capture/profile/states.h */
	bool idle;
	bool by_calls; /* memory is weighed by the number of calls, not in bytes */
	bool kernel_memory;
	uint64_t older_than;
};

struct profile_result {
	bool complete; /* the sink's end() succeeded */
	uint64_t samples;
	const char *why_empty; /* a hint for when there are none, or NULL */
};

struct profile_kind {
	const char *name;
	const char *unit; /* as in struct run */
	const char *options; /* which of the kinds' own options it takes: "--frequency --idle" */
	/* Feeds the sink. Returns ktrail's exit status, or -1 after reporting its own failure. */
	int (*run)(struct profile_plan *plan, struct sink *sink, struct profile_result *result);

	/* For profile_hooked(). */
	enum ktrail_profile profile;
	const char *target; /* the kernel function at whose entry it counts, or NULL */
	bool frees;
};

/* Appends, for run.filters, what narrows the profile beyond the task filter: "; uninterruptible". */
void plan_describe_choice(const struct profile_plan *plan, struct buffer *text);

int profile_hooked(struct profile_plan *plan, struct sink *sink, struct profile_result *result);
int profile_cpu(struct profile_plan *plan, struct sink *sink, struct profile_result *result);
int profile_proc(struct profile_plan *plan, struct sink *sink, struct profile_result *result);

#endif
