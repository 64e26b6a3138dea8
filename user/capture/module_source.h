/* SPDX-License-Identifier: GPL-2.0 */
/* The module as the event loop's source: drains a session's rings and tables into the sink. */
#ifndef CAPTURE_MODULE_SOURCE_H
#define CAPTURE_MODULE_SOURCE_H

#include "capture/capture.h"
#include "capture/feedback.h"
#include "capture/loop.h"
#include "capture/reader.h"

/* Before the loop runs, set the first five, and call reader_begin_pass() once. */
struct module_source {
	struct loop loop;
	const struct capture_plan *plan;
	struct reader *reader;
	struct feedback feedback;
	uint64_t
		next_report; /* of latency sums, with an interval; all times are from monotonic_ns() */

	bool first_pass_read;
	bool unhooked;
	uint64_t skipped; /* calls that were left out after Ctrl-C */
	int skip_at; /* the press of Ctrl-C that skips the backlog, once that has been offered */
	uint64_t next_sweep;
	uint64_t full_since;
	uint64_t stopped_since;
};

extern const struct loop_ops module_source_ops;

#endif
