/* SPDX-License-Identifier: GPL-2.0 */
/* Joins a raw sample's kernel, user and waker stacks into the one stack of a sample. */
#ifndef CAPTURE_PROFILE_STACK_BUILDER_H
#define CAPTURE_PROFILE_STACK_BUILDER_H

#include "base/map.h"
#include "capture/profile/frames.h"
#include "capture/profile/plan.h"
#include "decode/raw_sample.h"

/* Start with the plan and the frames' catalog. */
struct stack_builder {
	const struct profile_plan *plan;
	struct frames frames;
	struct map runnable; /* stacks with that leaf, by the stack without */
	struct map joined; /* by kernel and user stack */
};

/* Sets the sample's task and stack. */
void stack_builder_join(struct stack_builder *builder, const struct raw_sample *raw_sample,
			struct event *sample);

/* Whether pages went to the slab allocator, which reports on its own what it does with them. */
bool stack_builder_is_for_slab(const struct stack_builder *builder,
			       const struct raw_sample *raw_sample);

/* Whether it is an object that the kernel caches until it needs the memory, such as a dentry. */
bool stack_builder_is_for_cache(const struct stack_builder *builder,
				const struct raw_sample *raw_sample);

void stack_builder_release(struct stack_builder *builder);

#endif
