/* SPDX-License-Identifier: GPL-2.0 */
/* Counts, percentiles and histograms of durations, from calls or from the kernel's latency sums. */
#ifndef VIEWS_LATENCY_LATENCY_H
#define VIEWS_LATENCY_LATENCY_H

#include "base/output.h"
#include "views/filter.h"

/* What tells rows apart, besides the function. */
struct latency_keys {
	bool stack;
	bool comm;
	bool pid;
	pattern_array values; /* the other words given to --by: expressions, or recorded names */
};

/* A zeroed one is the default. It must outlive the sink. */
struct latency_options {
	struct latency_keys by;
	uint64_t interval; /* ns; 0 for one table at the end */
	bool json;
	bool no_histogram;
	/* The source sends latency sums, and an EVENT_INTERVAL after each interval's. */
	bool summed;
};

/* The caller closes the output after destroying the sink. */
struct sink *latency_sink_new(struct output *output, const struct latency_options *options);

#endif
