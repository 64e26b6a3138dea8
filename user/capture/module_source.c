// SPDX-License-Identifier: GPL-2.0
/* The module as the event loop's source: drains a session's rings and tables into the sink. */
#include "capture/module_source.h"

#include <unistd.h>

#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "control/programs.h"
#include "model/target.h"
#include "os/signals.h"

/* Standing rings wake nobody, so while they are busy they are read this often. */
#define BUSY_STANDING_NS (5 * NS_PER_MS)
/* For a sink that runs without end, tasks and processes that have gone are freed this often. */
#define SWEEP_NS NS_PER_S
/* How long the last of --count's calls may take to return. */
#define LAST_CALL_NS (5 * NS_PER_S)
/* How long a backlog is read after the end, before it is skipped or the user is told of it. */
#define PATIENCE_NS (500 * NS_PER_MS)

static struct module_source *source_of(struct loop *loop)
{
	return container_of(loop, struct module_source, loop);
}

static const char *hooked_noun(const struct rule *rule)
{
	if (rule->value_spec.span)
		return "span";
	for (size_t i = 0; i < rule->targets.count; i++)
		if (target_is_tracepoint(rule->targets.items[i]))
			return "target";
	return rule->probe_targets.count ? "target" : "function";
}

static void announce(struct loop *loop)
{
	const struct capture_plan *plan = source_of(loop)->plan;
	uint32_t functions = loop->run.functions;

	if (!plan->cmd && plan->rule.profile)
		msg_status("%s (%s); Ctrl-C stops", plan->verb, loop->run.filters);
	else if (!plan->cmd && !plan->no_follow)
		msg_status("%s %s %s%s (%s); Ctrl-C stops", plan->verb,
			   format_count(functions).text, hooked_noun(&plan->rule),
			   plural(functions), loop->run.filters);
}

static bool count_reached(struct loop *loop, uint64_t now)
{
	struct module_source *source = source_of(loop);
	const struct reader_filter *filter = &source->reader->filter;

	if (rule_sums(&source->plan->rule))
		return source->plan->rule.count &&
		       reader_calls(source->reader) >= source->plan->rule.count;
	if (!reader_filter_full(filter))
		return false;
	if (!source->full_since)
		source->full_since = now;
	return !filter->open_lanes || now - source->full_since >= LAST_CALL_NS;
}

/* Whether the user wants an end sooner than the backlog can be delivered. */
static bool should_hurry(struct module_source *source, uint64_t now)
{
	if (!source->loop.stop)
		return false;
	if (!source->stopped_since)
		source->stopped_since = now;
	if (now - source->stopped_since < PATIENCE_NS)
		return false;
	if (source->plan->skips_backlog && signals_caught())
		return true;
	if (!source->skip_at && isatty(STDERR_FILENO) && reader_spooled(source->reader)) {
		source->skip_at = signals_typed() + 1;
		msg_status(
			"the hooks are out, and %s of events are still to be read; Ctrl-C skips %s",
			format_size(reader_spooled(source->reader)).text,
			source->plan->rule.profile ? "their user stacks" : "them");
	}
	return source->skip_at && signals_typed() >= source->skip_at;
}

/* Counts the batch's calls instead of showing them, and marks the gap that this leaves. */
static void skip_batch(struct module_source *source)
{
	const struct reader *reader = source->reader;
	struct event gap = { .time = reader->events[0].time, .kind = EVENT_GAP };
	bool first = !source->skipped;

	for (size_t i = 0; i < reader->count; i++)
		source->skipped += reader->events[i].kind == EVENT_ENTRY;
	if (first && source->skipped)
		loop_deliver(&source->loop, &gap, 1);
}

static void deliver(struct module_source *source, uint64_t now)
{
	struct reader *reader = source->reader;
	const bool hurry = should_hurry(source, now);

	if (hurry)
		reader_hurry(reader);
	if (!reader->count)
		return;
	if (hurry && !rule_sums(&source->plan->rule)) {
		skip_batch(source);
	} else if (!source->loop.stop && feedback_update(&source->feedback, now)) {
		loop_stop(&source->loop, STOP_FAILED);
	} else {
		source->loop.run.now =
			MAX(source->loop.run.now, reader->events[reader->count - 1].time);
		loop_deliver(&source->loop, reader->events, reader->count);
	}
}

static void unhook(struct module_source *source)
{
	struct control *control = source->reader->control;

	if (source->unhooked)
		return;
	source->unhooked = true;
	if (!source->reader->standing &&
	    control_call(control, "unhook", control_request(control, KTRAIL_CMD_STOP), NULL, NULL))
		loop_stop(&source->loop, STOP_FAILED);
}

/* Delivers the rest of the current pass, and returns whether it held anything. */
static bool read_pass(struct module_source *source)
{
	uint64_t began = source->reader->clock;
	bool busy = false;
	int status;

	while (loop_can_deliver(&source->loop) && (status = reader_next(source->reader))) {
		uint64_t now = monotonic_ns();

		if (status < 0) {
			loop_stop(&source->loop, STOP_FAILED);
			break;
		}
		busy = true;
		deliver(source, now);
		loop_check_limits(&source->loop, now);
		loop_tick_if_due(&source->loop, now);
		/* A long pass must not keep the hooks in. */
		if (source->loop.stop)
			unhook(source);
	}
	source->loop.run.now = MAX(source->loop.run.now, began);
	return busy;
}

static void begin_pass(struct module_source *source, bool sync)
{
	if (loop_can_deliver(&source->loop) &&
	    ((sync && reader_sync(source->reader)) || reader_begin_pass(source->reader)))
		loop_stop(&source->loop, STOP_FAILED);
}

static void read_sums(struct module_source *source)
{
	begin_pass(source, true);
	tables_begin_round(&source->reader->tables);
	read_pass(source);
}

static void follow_sums(struct module_source *source, uint64_t now)
{
	const uint64_t interval = source->plan->interval;
	const bool due = interval && now >= source->next_report;
	struct event end = { .kind = EVENT_INTERVAL };

	if (due || source->plan->rule.count)
		read_sums(source);
	if (!due || !loop_can_deliver(&source->loop))
		return;
	source->next_report += interval * (1 + (now - source->next_report) / interval);
	end.time = source->loop.run.now;
	reader_losses(source->reader, source->loop.run.lost);
	loop_deliver(&source->loop, &end, 1);
}

static void sweep(struct module_source *source, uint64_t now)
{
	source->next_sweep = now + SWEEP_NS;
	loop_set_sink_status(&source->loop,
			     source->loop.sink->keep_tasks(source->loop.sink,
							   source->reader->ids.catalog));
	reader_sweep_tasks(source->reader);
}

static void follow_reload(struct module_source *source)
{
	struct reader *reader = source->reader;

	if (*reader->reloaded.module)
		programs_reload(reader->control, &source->plan->rule, &reader->reloaded,
				reader->loader);
	reader->reloaded = (struct ktrail_build){ 0 };
}

static uint64_t read_session(struct loop *loop)
{
	struct module_source *source = source_of(loop);
	uint64_t now, until;
	bool busy;

	/* A sync also brings out the calls that are overdue. */
	if (source->first_pass_read)
		begin_pass(source, loop->ticked);
	source->first_pass_read = true;
	loop->ticked = false;
	follow_reload(source);
	busy = read_pass(source);
	now = monotonic_ns();
	loop_check_limits(loop, now);
	if (!loop->stop && rule_sums(loop->rule))
		follow_sums(source, now);
	if (!loop->stop && loop->sink->keep_tasks && now >= source->next_sweep)
		sweep(source, now);
	if (reader_spooled(source->reader))
		return now;
	until = source->plan->interval ? source->next_report : UINT64_MAX;
	return busy && source->reader->standing ? MIN(until, now + BUSY_STANDING_NS) : until;
}

static void update_run(struct loop *loop)
{
	reader_losses(source_of(loop)->reader, loop->run.lost);
}

static void finish(struct loop *loop)
{
	struct module_source *source = source_of(loop);

	if (!loop->no_follow) {
		unhook(source);
		begin_pass(source, true);
		tables_begin_round(&source->reader->tables);
	}
	source->reader->last_pass = true;
	read_pass(source);
	reader_end(source->reader);
	if (loop_can_deliver(loop))
		deliver(source, monotonic_ns());
	update_run(loop);
	if (source->skipped && !source->plan->skips_backlog)
		buffer_printf(&source->reader->remarks,
			      "interrupted: the last %s call%s went unrecorded\n",
			      format_count(source->skipped).text, plural(source->skipped));
	if (!loop->sink_status)
		loop->run.remarks = reader_remarks(source->reader);
}

const struct loop_ops module_source_ops = {
	.announce = announce,
	.read = read_session,
	.count_reached = count_reached,
	.update_run = update_run,
	.finish = finish,
};
