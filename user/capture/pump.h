/* SPDX-License-Identifier: GPL-2.0 */
/* Moves events from a session to a sink, and decides when to stop. */
#ifndef CAPTURE_PUMP_H
#define CAPTURE_PUMP_H

#include "capture/capture.h"
#include "capture/feedback.h"
#include "capture/reader.h"
#include "os/child.h"

enum stop {
	STOP_NOT_YET,
	STOP_FINISHED, /* the command, the traced tasks or the backlog came to an end */
	STOP_LIMIT, /* --count or --duration */
	STOP_SIGNAL,
	STOP_CLOSED, /* nobody reads the output */
	STOP_FAILED,
};

struct pump {
	const struct capture_plan *plan;
	struct reader *reader;
	struct sink *sink;
	struct run *run;
	struct child *child;
	struct feedback *feedback;
	uint64_t started; /* this and the other times are monotonic_ns() */

	enum stop stop;
	int sink_status; /* once it is not 0, the sink is left alone */
	bool unhooked;
	uint64_t skipped; /* calls that an interrupted, impatient run did not show */

	uint64_t next_tick;
	uint64_t next_sweep;
	uint64_t next_report; /* of a tally with an interval */
	bool ticked; /* since the last pass began */
	uint64_t full_since;
	uint64_t interrupted_since;
};

/* Takes over after the sink's begin() and the reader's first reader_begin_pass(); calls end(). */
void pump_run(struct pump *pump);

#endif
