/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the processes that consume ktrail's output out of the trace, to avoid a feedback loop. */
#ifndef CAPTURE_FEEDBACK_H
#define CAPTURE_FEEDBACK_H

#include "capture/output_consumers.h"
#include "control/control.h"
#include "model/task_filter.h"
#include "os/process.h"

/* A zeroed one does nothing. */
struct feedback {
	struct control *control;
	const struct task_filter *task_filter;
	pid_t command;
	int output;

	process_array excluded;
	bool all_found;
	uint64_t next_search;
	uint64_t pause;
};

/*
 * Excludes the consumers of @output, where the events go (-1 for a file), if it has any.
 * Like feedback_update(), it returns 0, or -1 after reporting an error.
 */
int feedback_start(struct feedback *feedback, struct control *control,
		   const struct task_filter *task_filter, int output, pid_t command);

/* Call before each output. Members of a pipeline start late, so it looks again, ever less often. */
int feedback_update(struct feedback *feedback, uint64_t now);

/* Names the excluded processes that the user's filter would have let through. */
void feedback_report(const struct feedback *feedback);

void feedback_release(struct feedback *feedback);

#endif
