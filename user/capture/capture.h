/* SPDX-License-Identifier: GPL-2.0 */
/* Traces the running kernel: sets up the hooks and the reader, and runs the event loop. */
#ifndef CAPTURE_CAPTURE_H
#define CAPTURE_CAPTURE_H

#include "base/output.h"
#include "control/rule.h"
#include "model/event.h"

struct capture_plan {
	struct rule rule; /* without targets, the standing hooks are read */
	char **cmd; /* or NULL */
	bool no_follow;
	uint64_t interval; /* ns between the reports of latency sums, or 0 */

	const char *command_line;
	const char *verb; /* for the status line: "tracing" */
	int output; /* where the sink writes, or -1 for a file that it opens itself */
	bool binary; /* the command must not write there too */
	bool skips_backlog; /* after Ctrl-C, events that the sink is slow to take are skipped */
};

struct capture_result {
	bool began; /* the sink's begin() succeeded */
	bool complete; /* and so did its end() */
	uint64_t calls;
};

/* Returns ktrail's exit status, or -1 after reporting its own failure. */
int capture_run(struct capture_plan *plan, struct sink *sink, struct capture_result *result);

/* The same for a view that prints to @output. Destroys the sink and closes the output. */
int capture_to_output(struct capture_plan *plan, struct sink *sink, struct output *output);

#endif
