// SPDX-License-Identifier: GPL-2.0
/* Runs a profile: starts the command, collects samples from a sampler, and decides when to stop. */
#include "capture/profile/sampling.h"

#include <poll.h>

#include "base/message.h"
#include "base/units.h"
#include "model/losses.h"
#include "os/kernel.h"
#include "os/signals.h"
#include "os/tasks.h"

#define TICK_NS (100 * NS_PER_MS)

bool sampling_wants(const struct sampling *sampling, uint64_t time)
{
	const struct rule *rule = &sampling->plan->rule;

	return (!rule->count || sampling->samples < rule->count) &&
	       (!rule->duration || (int64_t)(time - sampling->run.start) < (int64_t)rule->duration);
}

void sampling_add(struct sampling *sampling, struct event sample)
{
	if (!sampling_wants(sampling, sample.time))
		return;
	sample.kind = EVENT_SAMPLE;
	sample.time = MAX(sample.time, sampling->run.start);
	sample.weight = sample.count = 1;
	array_push(&sampling->events, sample);
	sampling->samples++;
}

static void describe_run(struct sampling *sampling)
{
	const struct profile_plan *plan = sampling->plan;
	struct buffer *filters = &sampling->filters;
	struct run *run = &sampling->run;

	whom_describe(&plan->rule.whom, false, filters);
	if (sampling->scope.command) {
		buffer_puts(filters, "command");
		for (char **word = plan->cmd; *word; word++)
			buffer_printf(filters, " %s", *word);
	}
	if (!filters->length)
		buffer_puts(filters, "everyone");
	plan_describe_choice(plan, filters);
	uname(&sampling->system);
	run->kernel = sampling->system.release;
	run->upstream = upstream_running();
	run->arch = sampling->system.machine;
	run->host = sampling->system.nodename;
	run->command = (char *)plan->command_line;
	run->filters = buffer_string(filters);
	run->profile = (char *)plan->kind->name;
	run->unit = (char *)plan->kind->unit;
	run->start = run->now = monotonic_ns();
	run->wall_offset = clock_ns(CLOCK_REALTIME) - run->start;
}

static void update_run(struct sampling *sampling)
{
	struct buffer *remarks = &sampling->remarks;
	uint64_t duration = sampling->plan->rule.duration;

	remarks->length = 0;
	buffer_puts(remarks, buffer_string(&sampling->notes));
	symbols_remarks(sampling->symbols, remarks);
	kernel_remarks(&sampling->kernel, remarks);
	sampling->run.remarks = remarks->length ? buffer_string(remarks) : NULL;
	sampling->run.lost[LOSS_USER_STACK] = symbols_cut_stacks(sampling->symbols);
	if (duration && sampling->run.now - sampling->run.start > duration)
		sampling->run.now = sampling->run.start + duration;
}

static void collect(struct sampling *sampling, bool last)
{
	struct sink *sink = sampling->sink;
	uint64_t now = monotonic_ns();

	sampling->events.count = 0;
	sampling->collect(sampling, last);
	sampling->run.now =
		MAX(now, sampling->events.count ? array_last(&sampling->events)->time : 0);
	if (sampling->events.count)
		sampling->sink_status =
			sink->events(sink, sampling->events.items, sampling->events.count);
}

static bool subjects_ended(struct sampling *sampling)
{
	const struct profile_plan *plan = sampling->plan;

	if (plan->cmd)
		return child_exited(&sampling->child) && !plan->rule.duration;
	return whom_exited(&plan->rule.whom);
}

static bool goes_on(struct sampling *sampling)
{
	return !sampling->sink_status && !signals_caught() &&
	       sampling_wants(sampling, monotonic_ns()) && !subjects_ended(sampling);
}

/* Sleeps until then at most: the command's end or a signal comes sooner. */
static void await(const struct sampling *sampling, uint64_t until)
{
	const struct child *child = &sampling->child;
	struct pollfd ended = { child->pid && !child->exited ? child->pidfd : -1, POLLIN };
	uint64_t now = monotonic_ns(), wait = until > now ? MIN(until - now, TICK_NS) : 0;

	ppoll(&ended, 1, &(struct timespec){ 0, wait }, NULL);
}

static void follow(struct sampling *sampling)
{
	uint64_t due = sampling->run.start, next_tick = due + TICK_NS;

	while (goes_on(sampling)) {
		uint64_t now = monotonic_ns();

		if (now >= due) {
			due = now + sampling->interval;
			collect(sampling, false);
		}
		if (now >= next_tick && !sampling->sink_status) {
			next_tick = now + TICK_NS;
			update_run(sampling);
			sampling->sink_status = sampling->sink->idle(sampling->sink);
		}
		await(sampling, due);
	}
	if (!sampling->sink_status)
		collect(sampling, true);
	update_run(sampling);
	if (!sampling->sink_status)
		sampling->sink_status = sampling->sink->end(sampling->sink);
}

/* A command that ktrail ends for a limit or a closed pipe has not failed. */
static int finish_command(struct sampling *sampling)
{
	struct child *child = &sampling->child;

	child_finish(child, signals_caught() ? signals_from_keyboard() : !sampling->sink_status);
	if (child->ended_by_us)
		msg_status("ended '%s', which was still running", child->argv[0]);
	return child->ended_by_us && !signals_caught() ? 0 : child->status;
}

static int feed(struct sampling *sampling, struct profile_result *result)
{
	int status = sampling->sink->begin(sampling->sink, &sampling->run, sampling->catalog);

	if (status)
		return status == SINK_CLOSED ? 0 : -1;
	if (!sampling->plan->cmd)
		msg_status("profiling %s (%s); Ctrl-C stops", sampling->run.profile,
			   sampling->run.filters);
	follow(sampling);
	result->complete = !sampling->sink_status;
	result->samples = sampling->samples;
	status = finish_command(sampling);
	losses_report(&sampling->run);
	return sampling->sink_status < 0 ? -1 : status;
}

static int start(struct sampling *sampling)
{
	struct profile_plan *plan = sampling->plan;

	signals_catch();
	if (whom_check(&plan->rule.whom) ||
	    (plan->cmd && child_fork(&sampling->child, plan->cmd, plan->to_stdout)))
		return -1;
	sampling->scope = (struct perf_scope){ &plan->rule.whom, .monotonic = true };
	if (!whom_given(&plan->rule.whom))
		sampling->scope.command = sampling->child.pid;
	if (sampling->start(sampling))
		return -1;
	describe_run(sampling);
	if (signals_caught()) {
		msg_status("interrupted before profiling began");
		return 128 + signals_caught();
	}
	return plan->cmd ? child_release(&sampling->child) : 0;
}

int sampling_run(struct sampling *sampling, struct profile_plan *plan, struct sink *sink,
		 struct profile_result *result)
{
	int status;

	sampling->plan = plan;
	sampling->sink = sink;
	sampling->catalog = sampling->kernel.catalog = catalog_new();
	sampling->kernel.sources.options = sampling->plan->stack.symbols;
	status = start(sampling) ?: feed(sampling, result);
	child_finish(&sampling->child, false);
	sampling->release(sampling);
	symbols_close(sampling->symbols);
	kernel_names_release(&sampling->kernel);
	array_free(&sampling->events);
	buffer_free(&sampling->notes);
	buffer_free(&sampling->filters);
	buffer_free(&sampling->remarks);
	catalog_free(sampling->catalog);
	return status;
}
