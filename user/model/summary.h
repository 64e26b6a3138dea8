/* SPDX-License-Identifier: GPL-2.0 */
/* Sums a run's calls and times by function, for ktrail info. */
#ifndef MODEL_SUMMARY_H
#define MODEL_SUMMARY_H

#include "base/array.h"
#include "model/call.h"

struct func_summary {
	uint32_t func;
	uint64_t calls;
	uint64_t returned;
	uint64_t total; /* these five are of the calls that returned */
	uint64_t self;
	uint64_t offcpu;
	uint64_t min;
	uint64_t max;
};

/* Start with a zeroed one. It is complete once the sink has ended. */
struct summary {
	ARRAY(struct func_summary) funcs; /* greatest total first */
	uint64_t calls;
	uint64_t unreturned;
	uint64_t threads;
	uint64_t handoffs[FATE_LIMIT];
	uint64_t samples;
	uint64_t weight; /* of the samples */
	uint64_t stacks; /* how many different ones they have */
};

struct sink *summary_sink_new(struct summary *summary);
void summary_free(struct summary *summary);

#endif
