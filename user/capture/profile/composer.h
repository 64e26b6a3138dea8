/* SPDX-License-Identifier: GPL-2.0 */
/* Makes one stack of the parts that the module gives for an occurrence. */
#ifndef CAPTURE_PROFILE_COMPOSER_H
#define CAPTURE_PROFILE_COMPOSER_H

#include "base/map.h"
#include "capture/profile/frames.h"
#include "capture/profile/plan.h"
#include "decode/occurrence.h"

/* Start with the plan and the frames' catalog. */
struct composer {
	const struct profile_plan *plan;
	struct frames frames;
	struct map runnable; /* stacks with that leaf, by the stack without */
	struct map joined; /* by kernel and user stack */
};

/* Sets the sample's task and stack. */
void compose(struct composer *composer, const struct occurrence *occurrence, struct event *sample);

/* Whether pages went to the slab allocator, which reports on its own what it does with them. */
bool compose_is_for_slab(const struct composer *composer, const struct occurrence *occurrence);

/* Whether it is an object that the kernel caches until it needs the memory, such as a dentry. */
bool compose_is_for_cache(const struct composer *composer, const struct occurrence *occurrence);

void composer_release(struct composer *composer);

#endif
