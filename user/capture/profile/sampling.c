// SPDX-License-Identifier: GPL-2.0
/* A sampler as the event loop's source, for the kinds of profile that need no module. */
#include "capture/profile/sampling.h"

#include "base/message.h"
#include "base/units.h"
#include "os/tasks.h"

bool sampling_wants(const struct sampling *sampling, uint64_t time)
{
	const struct rule *rule = &sampling->plan->rule;

	return (!rule->count || sampling->samples < rule->count) &&
	       (!rule->duration ||
		(int64_t)(time - sampling->loop.run.start) < (int64_t)rule->duration);
}

void sampling_add(struct sampling *sampling, struct event sample)
{
	if (!sampling_wants(sampling, sample.time))
		return;
	sample.kind = EVENT_SAMPLE;
	sample.time = MAX(sample.time, sampling->loop.run.start);
	sample.weight = sample.count = 1;
	array_push(&sampling->events, sample);
	sampling->samples++;
}

static struct sampling *sampling_of(struct loop *loop)
{
	return container_of(loop, struct sampling, loop);
}

static void announce(struct loop *loop)
{
	if (!loop->cmd)
		msg_status("profiling %s (%s); Ctrl-C stops", loop->run.profile_kind,
			   loop->run.filters);
}

static bool count_reached(struct loop *loop, uint64_t now UNUSED)
{
	return loop->rule->count && sampling_of(loop)->samples >= loop->rule->count;
}

static void update_run(struct loop *loop)
{
	struct sampling *sampling = sampling_of(loop);
	struct buffer *remarks = &sampling->remarks;
	uint64_t duration = sampling->plan->rule.duration;

	remarks->length = 0;
	buffer_puts(remarks, buffer_string(&sampling->own_remarks));
	symbols_remarks(sampling->symbols, remarks);
	kernel_remarks(&sampling->kernel, remarks);
	loop->run.remarks = remarks->length ? buffer_string(remarks) : NULL;
	loop->run.lost[LOSS_USER_STACK] = symbols_cut_stacks(sampling->symbols);
	if (duration && loop->run.now - loop->run.start > duration)
		loop->run.now = loop->run.start + duration;
}

static void collect(struct sampling *sampling, bool last)
{
	uint64_t now = monotonic_ns();

	sampling->events.count = 0;
	sampling->collect(sampling, last);
	sampling->loop.run.now =
		MAX(now, sampling->events.count ? array_last(&sampling->events)->time : 0);
	if (sampling->events.count)
		loop_deliver(&sampling->loop, sampling->events.items, sampling->events.count);
}

static uint64_t read_samples(struct loop *loop)
{
	struct sampling *sampling = sampling_of(loop);
	uint64_t now = monotonic_ns();

	if (now >= sampling->next_collection) {
		sampling->next_collection = now + sampling->interval;
		collect(sampling, false);
	}
	return sampling->next_collection;
}

static void finish(struct loop *loop)
{
	if (!loop->sink_status)
		collect(sampling_of(loop), true);
	update_run(loop);
}

static const struct loop_ops sampling_ops = {
	.announce = announce,
	.read = read_samples,
	.count_reached = count_reached,
	.update_run = update_run,
	.finish = finish,
};

static void describe_run(struct loop *loop, const struct profile_plan *plan)
{
	struct run *run = &loop->run;

	loop_describe_run(loop, plan->command_line);
	plan_describe_choice(plan, &loop->filters);
	run->filters = buffer_string(&loop->filters);
	run->profile_kind = (char *)plan->kind->name;
	run->unit = (char *)plan->kind->unit;
	run->start = run->now = loop->started = monotonic_ns();
	run->wall_offset = clock_ns(CLOCK_REALTIME) - run->start;
}

static int start(struct sampling *sampling)
{
	const struct profile_plan *plan = sampling->plan;
	struct loop *loop = &sampling->loop;

	if (task_filter_check(&plan->rule.task_filter) || loop_prepare(loop, plan->to_stdout))
		return -1;
	sampling->scope = (struct perf_scope){ &plan->rule.task_filter, .monotonic = true };
	if (loop_traces_command(loop))
		sampling->scope.command = loop->child.pid;
	if (sampling->start(sampling))
		return -1;
	describe_run(loop, plan);
	return 0;
}

int sampling_run(struct sampling *sampling, struct profile_plan *plan, struct sink *sink,
		 struct profile_result *result)
{
	struct loop *loop = &sampling->loop;
	int status;

	*loop = (struct loop){
		.ops = &sampling_ops,
		.rule = &plan->rule,
		.cmd = plan->cmd,
		.sink = sink,
		.catalog = catalog_new(),
		.output = -1,
		.wakeup = -1,
	};
	sampling->plan = plan;
	sampling->kernel.catalog = loop->catalog;
	sampling->kernel.sources.options = plan->stack.symbols;
	status = start(sampling) ?: loop_run(loop, "profiling");
	result->complete = loop->began && !loop->sink_status;
	result->samples = sampling->samples;
	loop_release(loop);
	sampling->release(sampling);
	symbols_close(sampling->symbols);
	kernel_names_release(&sampling->kernel);
	array_free(&sampling->events);
	buffer_free(&sampling->own_remarks);
	buffer_free(&sampling->remarks);
	catalog_free(loop->catalog);
	return status;
}
