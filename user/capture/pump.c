// SPDX-License-Identifier: GPL-2.0
/* Moves events from a session to a sink, and decides when to stop. */
#include "capture/pump.h"

#include <poll.h>

#include "base/units.h"
#include "os/signals.h"
#include "os/tasks.h"

#define TICK_NS (100 * NS_PER_MS)
/* Standing rings wake nobody, so while they are busy they are read this often. */
#define BUSY_STANDING_NS (5 * NS_PER_MS)
/* For a sink that runs without end, tasks and processes that have gone are freed this often. */
#define SWEEP_NS NS_PER_S
/* How long the last of --count's calls may take to return. */
#define LAST_CALL_NS (5 * NS_PER_S)
/* How long an impatient run goes on showing events after Ctrl-C. */
#define PATIENCE_NS (500 * NS_PER_MS)

static void stop_for(struct pump *pump, enum stop why)
{
	if (!pump->stop || why == STOP_FAILED)
		pump->stop = why;
}

static void note_sink(struct pump *pump, int status)
{
	pump->sink_status = status;
	if (status)
		stop_for(pump, status == SINK_CLOSED ? STOP_CLOSED : STOP_FAILED);
}

static bool can_deliver(const struct pump *pump)
{
	return !pump->sink_status && pump->stop != STOP_FAILED;
}

static bool count_reached(struct pump *pump, uint64_t now)
{
	const struct gate *gate = &pump->reader->gate;

	if (rule_sums(&pump->plan->rule))
		return pump->plan->rule.count &&
		       reader_calls(pump->reader) >= pump->plan->rule.count;
	if (!gate_full(gate))
		return false;
	if (!pump->full_since)
		pump->full_since = now;
	return !gate->open_lanes || now - pump->full_since >= LAST_CALL_NS;
}

static void check_limits(struct pump *pump, uint64_t now)
{
	uint64_t duration = pump->plan->rule.duration;

	if (signals_caught())
		stop_for(pump, STOP_SIGNAL);
	else if ((duration && now - pump->started >= duration) || count_reached(pump, now))
		stop_for(pump, STOP_LIMIT);
}

static void check_command(struct pump *pump)
{
	if (child_exited(pump->child) && !pump->plan->rule.duration)
		stop_for(pump, signals_caught() ? STOP_SIGNAL : STOP_FINISHED);
}

/* Sleeps until a ring fills, the command ends, the output is closed, or a signal comes. */
static void await(struct pump *pump, uint64_t timeout)
{
	const struct child *child = pump->child;
	struct pollfd fds[] = {
		{ .fd = pump->plan->output },
		{ .fd = child->pid && !child->exited ? child->pidfd : -1, .events = POLLIN },
		{ .fd = pump->reader->standing ? -1 : pump->reader->control->device,
		  .events = POLLIN },
	};

	if (poll(fds, ARRAY_SIZE(fds), (timeout + NS_PER_MS - 1) / NS_PER_MS) <= 0)
		return;
	if (fds[0].revents & (POLLERR | POLLHUP))
		note_sink(pump, SINK_CLOSED);
	if (fds[1].revents)
		check_command(pump);
}

static void tick(struct pump *pump, uint64_t now)
{
	pump->next_tick = now + TICK_NS;
	pump->ticked = true;
	await(pump, 0);
	if (pump->plan->cmd)
		check_command(pump);
	else if (whom_exited(&pump->plan->rule.whom))
		stop_for(pump, STOP_FINISHED);
	reader_losses(pump->reader, pump->run->lost);
	if (can_deliver(pump))
		note_sink(pump, pump->sink->idle(pump->sink));
}

static bool out_of_patience(struct pump *pump, uint64_t now)
{
	if (!pump->plan->impatient || !signals_caught())
		return false;
	if (!pump->interrupted_since)
		pump->interrupted_since = now;
	return now - pump->interrupted_since >= PATIENCE_NS;
}

/* Counts the batch's calls instead of showing them, and marks the gap that this leaves. */
static void skip_batch(struct pump *pump)
{
	const struct reader *reader = pump->reader;
	struct event gap = { .time = reader->events[0].time, .kind = EVENT_GAP };
	bool first = !pump->skipped;

	for (size_t i = 0; i < reader->count; i++)
		pump->skipped += reader->events[i].kind == EVENT_ENTRY;
	if (first && pump->skipped)
		note_sink(pump, pump->sink->events(pump->sink, &gap, 1));
}

static void deliver(struct pump *pump, uint64_t now)
{
	const struct reader *reader = pump->reader;

	if (!reader->count)
		return;
	if (out_of_patience(pump, now)) {
		skip_batch(pump);
	} else if (!pump->stop && feedback_update(pump->feedback, now)) {
		stop_for(pump, STOP_FAILED);
	} else {
		pump->run->now = MAX(pump->run->now, reader->events[reader->count - 1].time);
		note_sink(pump, pump->sink->events(pump->sink, reader->events, reader->count));
	}
}

static void unhook(struct pump *pump)
{
	struct control *control = pump->reader->control;

	if (pump->unhooked)
		return;
	pump->unhooked = true;
	if (!pump->reader->standing &&
	    control_call(control, "unhook", control_request(control, KTRAIL_CMD_STOP), NULL, NULL))
		stop_for(pump, STOP_FAILED);
}

/* Delivers the rest of the current pass, and returns whether it held anything. */
static bool read_pass(struct pump *pump)
{
	uint64_t began = pump->reader->clock;
	bool busy = false;
	int status;

	while (can_deliver(pump) && (status = reader_next(pump->reader))) {
		uint64_t now = monotonic_ns();

		if (status < 0) {
			stop_for(pump, STOP_FAILED);
			break;
		}
		busy = true;
		deliver(pump, now);
		check_limits(pump, now);
		if (now >= pump->next_tick)
			tick(pump, now);
		/* A long pass must not keep the hooks in. */
		if (pump->stop)
			unhook(pump);
	}
	pump->run->now = MAX(pump->run->now, began);
	return busy;
}

static void begin_pass(struct pump *pump, bool sync)
{
	if (can_deliver(pump) &&
	    ((sync && reader_sync(pump->reader)) || reader_begin_pass(pump->reader)))
		stop_for(pump, STOP_FAILED);
}

static void read_tallies(struct pump *pump)
{
	begin_pass(pump, true);
	tables_begin_round(&pump->reader->tables);
	read_pass(pump);
}

static void follow_tallies(struct pump *pump, uint64_t now)
{
	const uint64_t interval = pump->plan->interval;
	const bool due = interval && now >= pump->next_report;
	struct event end = { .kind = EVENT_INTERVAL };

	if (due || pump->plan->rule.count)
		read_tallies(pump);
	if (!due || !can_deliver(pump))
		return;
	pump->next_report += interval * (1 + (now - pump->next_report) / interval);
	end.time = pump->run->now;
	reader_losses(pump->reader, pump->run->lost);
	note_sink(pump, pump->sink->events(pump->sink, &end, 1));
}

static void sweep(struct pump *pump, uint64_t now)
{
	pump->next_sweep = now + SWEEP_NS;
	note_sink(pump, pump->sink->keep_tasks(pump->sink, pump->reader->names.catalog));
	reader_sweep_tasks(pump->reader);
}

static uint64_t time_to_sleep(const struct pump *pump, uint64_t now, bool busy)
{
	uint64_t timeout = pump->next_tick - now, duration = pump->plan->rule.duration;

	if (duration)
		timeout = MIN(timeout, duration - (now - pump->started));
	if (pump->plan->interval)
		timeout = MIN(timeout, pump->next_report - MIN(pump->next_report, now));
	return busy && pump->reader->standing ? MIN(timeout, BUSY_STANDING_NS) : timeout;
}

static void follow(struct pump *pump)
{
	while (!pump->stop) {
		bool busy = read_pass(pump);
		uint64_t now = monotonic_ns();

		check_limits(pump, now);
		if (!pump->stop && rule_sums(&pump->plan->rule))
			follow_tallies(pump, now);
		if (!pump->stop && now >= pump->next_tick)
			tick(pump, now);
		if (!pump->stop && pump->sink->keep_tasks && now >= pump->next_sweep)
			sweep(pump, now);
		if (pump->stop)
			break;
		await(pump, time_to_sleep(pump, now, busy));
		/* A sync also brings out the calls that are overdue. */
		if (!pump->stop)
			begin_pass(pump, pump->ticked);
		pump->ticked = false;
	}
	unhook(pump);
	begin_pass(pump, true);
	tables_begin_round(&pump->reader->tables);
}

void pump_run(struct pump *pump)
{
	pump->next_tick = monotonic_ns() + TICK_NS;
	pump->next_report = pump->started + pump->plan->interval;
	if (!pump->plan->no_follow)
		follow(pump);
	read_pass(pump);
	stop_for(pump, STOP_FINISHED);
	reader_losses(pump->reader, pump->run->lost);
	if (pump->sink_status)
		return;
	pump->run->remarks = reader_remarks(pump->reader);
	pump->run->incomplete = pump->stop == STOP_FAILED;
	note_sink(pump, pump->sink->end(pump->sink));
}
