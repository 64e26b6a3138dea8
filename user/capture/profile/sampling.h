/* SPDX-License-Identifier: GPL-2.0 */
/* A sampler as the event loop's source, for the kinds of profile that need no module. */
#ifndef CAPTURE_PROFILE_SAMPLING_H
#define CAPTURE_PROFILE_SAMPLING_H

#include "capture/loop.h"
#include "capture/profile/plan.h"
#include "symbols/kernel/stacks.h"

/* Times are CLOCK_MONOTONIC's. A sampler embeds this, and fills in the first four. */
struct sampling {
	/* Opens `symbols` and starts. Returns 0, or -1 after reporting. */
	int (*start)(struct sampling *sampling);
	/* Passes what there is to sampling_add(). The @last call stops first. */
	void (*collect)(struct sampling *sampling, bool last);
	void (*release)(struct sampling *sampling);
	uint64_t interval; /* between collections */

	struct loop loop;
	struct profile_plan *plan;
	struct perf_scope scope;
	struct symbols *symbols;
	struct kernel_names kernel;
	struct buffer own_remarks; /* the sampler's own lines for run.remarks */

	ARRAY(struct event) events;
	uint64_t samples;
	uint64_t next_collection;
	struct buffer remarks;
};

/* As struct profile_kind's run(). */
int sampling_run(struct sampling *sampling, struct profile_plan *plan, struct sink *sink,
		 struct profile_result *result);

/* Whether a sample from that time would still be within the limits. */
bool sampling_wants(const struct sampling *sampling, uint64_t time);

/* Give its time, task, CPU and stack. */
void sampling_add(struct sampling *sampling, struct event sample);

#endif
