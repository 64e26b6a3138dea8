/* SPDX-License-Identifier: GPL-2.0 */
/* Chooses among calls and samples on their way to a view, and takes the tracer's cost off them. */
#ifndef VIEWS_FILTER_H
#define VIEWS_FILTER_H

#include "model/event.h"
#include "model/task_filter.h"
#include "views/hide.h"

struct call_log;

/* A zeroed one keeps everything. */
struct filter_options {
	pattern_array functions; /* globs: only these calls, with what is beneath them */
	pattern_array excluded; /* globs: not these, nor what is beneath them */
	uint64_t depth; /* how many levels */
	uint64_t slower_than; /* ns */
	uint64_t since; /* ns from the run's start: calls that overlap this range */
	uint64_t until;
	struct task_filter task_filter; /* ids, names and CPUs */
	struct hide_options hide; /* not these, but what is beneath them */
	bool no_interrupts;
	bool subtract_cost;
	bool clip; /* for views that sum time: calls are cut to the range */
	bool all_waits; /* a kept call has those outside the range too */
	struct call_log *log; /* the view's, to be told what those calls were before; or NULL */
};

/*
 * A sink in front of `view`, which it ends and destroys in its turn; or `view` itself if there is
 * nothing to do. The time of a call that is left out becomes its caller's own. The options must
 * outlive the sink.
 */
struct sink *filter_sink_new(struct sink *view, const struct filter_options *options);

/* Whether it may leave anything out. */
bool filter_selects(const struct filter_options *options);

/* Appends a phrase for captions: "beneath vfs_read, 3 levels, pid 7". Nothing if it is zeroed. */
void filter_describe(const struct filter_options *options, struct buffer *text);

void filter_options_free(struct filter_options *options);

#endif
