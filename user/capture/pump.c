// SPDX-License-Identifier: GPL-2.0
/* The module as the event loop's source: drains a session's rings and tables into the sink. */
#include "capture/pump.h"

#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "os/signals.h"

/* Standing rings wake nobody, so while they are busy they are read this often. */
#define BUSY_STANDING_NS (5 * NS_PER_MS)
/* For a sink that runs without end, tasks and processes that have gone are freed this often. */
#define SWEEP_NS NS_PER_S
/* How long the last of --count's calls may take to return. */
#define LAST_CALL_NS (5 * NS_PER_S)
/* How long an impatient run goes on showing events after Ctrl-C. */
#define PATIENCE_NS (500 * NS_PER_MS)

static struct pump *pump_of(struct loop *loop)
{
	return container_of(loop, struct pump, loop);
}

static void announce(struct loop *loop)
{
	const struct capture_plan *plan = pump_of(loop)->plan;
	uint32_t functions = loop->run.functions;

	if (!plan->cmd && plan->rule.profile)
		msg_status("%s (%s); Ctrl-C stops", plan->verb, loop->run.filters);
	else if (!plan->cmd && !plan->no_follow)
		msg_status("%s %s function%s (%s); Ctrl-C stops", plan->verb,
			   format_count(functions).text, plural(functions), loop->run.filters);
}

static bool count_reached(struct loop *loop, uint64_t now)
{
	struct pump *pump = pump_of(loop);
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
		loop_deliver(&pump->loop, &gap, 1);
}

static void deliver(struct pump *pump, uint64_t now)
{
	const struct reader *reader = pump->reader;

	if (!reader->count)
		return;
	if (out_of_patience(pump, now)) {
		skip_batch(pump);
	} else if (!pump->loop.stop && feedback_update(&pump->feedback, now)) {
		loop_stop(&pump->loop, STOP_FAILED);
	} else {
		pump->loop.run.now =
			MAX(pump->loop.run.now, reader->events[reader->count - 1].time);
		loop_deliver(&pump->loop, reader->events, reader->count);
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
		loop_stop(&pump->loop, STOP_FAILED);
}

/* Delivers the rest of the current pass, and returns whether it held anything. */
static bool read_pass(struct pump *pump)
{
	uint64_t began = pump->reader->clock;
	bool busy = false;
	int status;

	while (loop_can_deliver(&pump->loop) && (status = reader_next(pump->reader))) {
		uint64_t now = monotonic_ns();

		if (status < 0) {
			loop_stop(&pump->loop, STOP_FAILED);
			break;
		}
		busy = true;
		deliver(pump, now);
		loop_check_limits(&pump->loop, now);
		loop_tick_if_due(&pump->loop, now);
		/* A long pass must not keep the hooks in. */
		if (pump->loop.stop)
			unhook(pump);
	}
	pump->loop.run.now = MAX(pump->loop.run.now, began);
	return busy;
}

static void begin_pass(struct pump *pump, bool sync)
{
	if (loop_can_deliver(&pump->loop) &&
	    ((sync && reader_sync(pump->reader)) || reader_begin_pass(pump->reader)))
		loop_stop(&pump->loop, STOP_FAILED);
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
	if (!due || !loop_can_deliver(&pump->loop))
		return;
	pump->next_report += interval * (1 + (now - pump->next_report) / interval);
	end.time = pump->loop.run.now;
	reader_losses(pump->reader, pump->loop.run.lost);
	loop_deliver(&pump->loop, &end, 1);
}

static void sweep(struct pump *pump, uint64_t now)
{
	pump->next_sweep = now + SWEEP_NS;
	loop_set_sink_status(&pump->loop, pump->loop.sink->keep_tasks(pump->loop.sink,
								      pump->reader->names.catalog));
	reader_sweep_tasks(pump->reader);
}

static uint64_t read_session(struct loop *loop)
{
	struct pump *pump = pump_of(loop);
	uint64_t now, until;
	bool busy;

	/* A sync also brings out the calls that are overdue. */
	if (pump->first_pass_read)
		begin_pass(pump, loop->ticked);
	pump->first_pass_read = true;
	loop->ticked = false;
	busy = read_pass(pump);
	now = monotonic_ns();
	loop_check_limits(loop, now);
	if (!loop->stop && rule_sums(loop->rule))
		follow_tallies(pump, now);
	if (!loop->stop && loop->sink->keep_tasks && now >= pump->next_sweep)
		sweep(pump, now);
	until = pump->plan->interval ? pump->next_report : UINT64_MAX;
	return busy && pump->reader->standing ? MIN(until, now + BUSY_STANDING_NS) : until;
}

static void update_run(struct loop *loop)
{
	reader_losses(pump_of(loop)->reader, loop->run.lost);
}

static void finish(struct loop *loop)
{
	struct pump *pump = pump_of(loop);

	if (!loop->no_follow) {
		unhook(pump);
		begin_pass(pump, true);
		tables_begin_round(&pump->reader->tables);
	}
	read_pass(pump);
	update_run(loop);
	if (!loop->sink_status)
		loop->run.remarks = reader_remarks(pump->reader);
}

const struct loop_ops pump_ops = {
	.announce = announce,
	.read = read_session,
	.count_reached = count_reached,
	.update_run = update_run,
	.finish = finish,
};
