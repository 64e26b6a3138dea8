/* SPDX-License-Identifier: GPL-2.0 */
/* The event loop of live commands: runs the command, feeds the sink, and decides when to stop. */
#ifndef CAPTURE_LOOP_H
#define CAPTURE_LOOP_H

#include <sys/utsname.h>

#include "control/rule.h"
#include "model/event.h"
#include "os/child.h"

enum stop {
	STOP_NOT_YET,
	STOP_FINISHED, /* the command, the traced tasks or the backlog came to an end */
	STOP_LIMIT, /* --count or --duration */
	STOP_SIGNAL,
	STOP_CLOSED, /* nobody reads the output */
	STOP_FAILED,
};

struct loop;

/* What differs between the sources of events: the module, perf's timer, and /proc. */
struct loop_ops {
	/* Prints the status line, once the sink has begun. */
	void (*announce)(struct loop *loop);
	/* Passes what there is to loop_deliver(). Returns when to call it again at the latest. */
	uint64_t (*read)(struct loop *loop);
	/* Whether --count has been reached. */
	bool (*count_reached)(struct loop *loop, uint64_t now);
	/* Brings the run's losses up to date, before the sink's idle(). */
	void (*update_run)(struct loop *loop);
	/* Stops recording, passes on the rest, and completes the run, before the sink's end(). */
	void (*finish)(struct loop *loop);
};

/* A source embeds this. Times are from monotonic_ns(). */
struct loop {
	/* The source sets these. */
	const struct loop_ops *ops;
	const struct rule *rule; /* for its task filter and its duration */
	char **cmd; /* or NULL */
	struct sink *sink;
	struct catalog *catalog;
	int output; /* the loop stops when its reader goes; or -1 */
	int wakeup; /* the loop wakes when this is readable; or -1 */
	bool no_follow; /* only what has been recorded already is read */
	uint64_t started; /* the duration counts from here */

	struct run run;
	struct buffer filters; /* for run.filters */
	struct utsname system;
	struct child child;

	bool began; /* the sink's begin() succeeded */
	enum stop stop;
	int sink_status; /* once it is not 0, the sink is left alone */
	uint64_t next_tick;
	bool ticked; /* since the source last cleared this */
};

/* Whether only the command is traced, as when no task filter is given. */
static inline bool loop_traces_command(const struct loop *loop)
{
	return loop->cmd && !task_filter_given(&loop->rule->task_filter);
}

/*
 * Catches signals, and forks the command, which waits for loop_run(). With @divert_stdout, its
 * stdout is ktrail's stderr. Returns 0, or -1 after reporting.
 */
int loop_prepare(struct loop *loop, bool divert_stdout);

/* Describes the machine in `run`, and appends who is traced to `filters`. */
void loop_describe_run(struct loop *loop, const char *command_line);

/*
 * Returns ktrail's exit status, or -1 after reporting its own failure. @activity is "tracing" or
 * "profiling".
 */
int loop_run(struct loop *loop, const char *activity);

/* Ends the command if it still runs. */
void loop_release(struct loop *loop);

/* The rest are for the source's operations. */

static inline bool loop_can_deliver(const struct loop *loop)
{
	return !loop->sink_status && loop->stop != STOP_FAILED;
}

void loop_deliver(struct loop *loop, const struct event *events, size_t count);

/* Takes in what one of the sink's functions returned. */
void loop_set_sink_status(struct loop *loop, int status);

/* The first reason counts, unless a failure follows. */
void loop_stop(struct loop *loop, enum stop why);

/* The loop calls both after each read(). A read that can take long calls them too. */
void loop_check_limits(struct loop *loop, uint64_t now);
void loop_tick_if_due(struct loop *loop, uint64_t now);

#endif
