// SPDX-License-Identifier: GPL-2.0
/* Runs the profiles that the module measures, and turns its raw samples into samples. */
#include <unistd.h>

#include "base/message.h"
#include "capture/capture.h"
#include "capture/profile/allocators.h"
#include "capture/profile/live_allocs.h"
#include "capture/profile/sleepers.h"
#include "capture/profile/stack_builder.h"
#include "capture/profile/states.h"
#include "model/losses.h"

struct hooked {
	struct sink sink;
	struct sink *next;
	struct profile_plan *plan;
	struct profile_result *result;

	const struct run *source;
	struct run run;
	struct buffer filters;
	struct buffer remarks; /* the source's, then the notes */
	struct buffer own_remarks;

	struct stack_builder builder;
	struct sleepers sleepers;
	struct live_allocs live_allocs;
	struct live_allocs last_freed; /* by thread, in the place of the address */
	ARRAY(struct event) samples;
	uint64_t total;
	uint64_t overflow;
};

static struct hooked *hooked_of(struct sink *sink)
{
	return container_of(sink, struct hooked, sink);
}

static void update_run(struct hooked *hooked)
{
	const struct profile_plan *plan = hooked->plan;
	struct run *run = &hooked->run;

	*run = *hooked->source;
	run->profile_kind = (char *)plan->kind->name;
	run->unit = plan->by_calls ? "calls" : (char *)plan->kind->unit;
	run->waits = !strcmp(run->unit, "ns");
	run->targets = NULL;
	run->functions = 0;
	run->filters = buffer_string(&hooked->filters);
	if (plan->rule.duration)
		run->now = MIN(run->now, run->start + plan->rule.duration);
	hooked->remarks.length = 0;
	buffer_printf(&hooked->remarks, "%s%s", run->remarks ?: "",
		      buffer_string(&hooked->own_remarks));
	run->remarks = hooked->remarks.length ? buffer_string(&hooked->remarks) : NULL;
}

static int begin(struct sink *sink, const struct run *run, const struct catalog *catalog)
{
	struct hooked *hooked = hooked_of(sink);

	hooked->source = run;
	hooked->builder.frames.catalog = (struct catalog *)catalog;
	buffer_puts(&hooked->filters, run->filters);
	plan_describe_choice(hooked->plan, &hooked->filters);
	sleepers_begin(&hooked->sleepers);
	update_run(hooked);
	return hooked->next->begin(hooked->next, &hooked->run, catalog);
}

static void add_sample(struct hooked *hooked, struct event sample, uint64_t count)
{
	if (!sample.continued)
		hooked->result->samples += count;
	for (; count; count -= sample.count, sample.weight = 0) {
		sample.count = MIN(count, UINT32_MAX);
		array_push(&hooked->samples, sample);
	}
}

static int flush(struct hooked *hooked)
{
	size_t count = hooked->samples.count;

	update_run(hooked);
	hooked->samples.count = 0;
	return count ? hooked->next->events(hooked->next, hooked->samples.items, count) : 0;
}

static uint64_t owner_of(const struct hooked *hooked, const struct raw_sample *raw_sample)
{
	if (hooked->plan->rule.profile == KTRAIL_PROFILE_KMALLOC || !raw_sample->own.task)
		return raw_sample->flags & KTRAIL_KEY_PAGES;
	return catalog_task(hooked->builder.frames.catalog, raw_sample->own.task)->pid;
}

/* realloc() is reported as a free before it is known to succeed, as the block may be reused. */
static void take_free(struct hooked *hooked, const struct raw_sample *raw_sample)
{
	const uint64_t owner = owner_of(hooked, raw_sample);
	const struct event *block;
	uint32_t thread;

	if (raw_sample->own.task) {
		thread = catalog_task(hooked->builder.frames.catalog, raw_sample->own.task)->key;
		if (raw_sample->flags & KTRAIL_KEY_KEPT) {
			block = live_allocs_find(&hooked->last_freed, 0, thread);
			if (block)
				live_allocs_add(&hooked->live_allocs, owner, raw_sample->address,
						block);
			return;
		}
		block = live_allocs_find(&hooked->live_allocs, owner, raw_sample->address);
		if (block)
			live_allocs_add(&hooked->last_freed, 0, thread, block);
		else
			live_allocs_remove(&hooked->last_freed, 0, thread);
	}
	live_allocs_remove(&hooked->live_allocs, owner, raw_sample->address);
}

static void take(struct hooked *hooked, const struct event *event,
		 const struct raw_sample *raw_sample)
{
	const struct catalog *catalog = hooked->builder.frames.catalog;
	struct event sample = { event->time, .cpu = event->cpu, .count = 1, .kind = EVENT_SAMPLE };

	if (raw_sample->flags & KTRAIL_KEY_FREE) {
		take_free(hooked, raw_sample);
		return;
	}
	sample.continued = raw_sample->flags & KTRAIL_KEY_CONTINUED;
	if ((sample.continued && hooked->plan->by_calls) ||
	    stack_builder_is_for_slab(&hooked->builder, raw_sample))
		return;
	if (hooked->plan->rule.frees && stack_builder_is_for_cache(&hooked->builder, raw_sample))
		return;
	stack_builder_join(&hooked->builder, raw_sample, &sample);
	sample.weight = hooked->plan->by_calls ? raw_sample->count : raw_sample->weight;
	hooked->total += sample.weight;
	if (raw_sample->flags & KTRAIL_KEY_OVERFLOW)
		hooked->overflow += sample.weight;
	if (raw_sample->own.task)
		sleepers_add_counted(&hooked->sleepers,
				     catalog_task(catalog, raw_sample->own.task)->tid,
				     sample.weight);
	if (hooked->plan->rule.frees)
		live_allocs_add(&hooked->live_allocs, owner_of(hooked, raw_sample),
				raw_sample->address, &sample);
	else
		add_sample(hooked, sample, raw_sample->count);
}

/* A record has both parts of a wait, and a cell has one. */
static void take_wait(struct hooked *hooked, const struct event *event)
{
	struct raw_sample part = *event->raw_sample;

	if (part.weight)
		take(hooked, event, &part);
	part.flags |= KTRAIL_KEY_RUNNABLE | (part.weight ? KTRAIL_KEY_CONTINUED : 0);
	part.weight = part.runnable;
	if (part.weight)
		take(hooked, event, &part);
}

static int take_events(struct sink *sink, const struct event *events, size_t count)
{
	struct hooked *hooked = hooked_of(sink);

	for (size_t i = 0; i < count; i++) {
		if (events[i].kind != EVENT_RAW_SAMPLE)
			continue;
		if (hooked->plan->rule.profile == KTRAIL_PROFILE_OFFCPU)
			take_wait(hooked, &events[i]);
		else
			take(hooked, &events[i], events[i].raw_sample);
	}
	return flush(hooked);
}

static int idle(struct sink *sink)
{
	struct hooked *hooked = hooked_of(sink);

	sleepers_look(&hooked->sleepers, false);
	update_run(hooked);
	return hooked->next->idle(hooked->next);
}

static void add_sleepers(struct hooked *hooked)
{
	struct sleepers *sleepers = &hooked->sleepers;
	struct frames *frames = &hooked->builder.frames;

	sleepers_look(sleepers, true);
	for (size_t i = 0; i < sleepers->all.count; i++) {
		const struct sleeper *sleeper = &sleepers->all.items[i];
		struct task task = { sleeper->id.tid, sleeper->id.pid, sleeper->id.tid,
				     sleeper->stat.comm };
		struct event sample = { hooked->run.now, .cpu = sleeper->stat.cpu,
					.kind = EVENT_SAMPLE };

		sample.weight =
			sleeper_weight(sleepers, sleeper, hooked->run.now - hooked->run.start);
		if (!sample.weight)
			continue;
		if (!sleeper->stack)
			frames_add_mark(frames, "[kernel]");
		frames_add_foreign(frames, sleepers->catalog, sleeper->stack);
		sample.stack = frames_finish(frames);
		sample.task = catalog_add_task(frames->catalog, &task);
		add_sample(hooked, sample, 1);
	}
}

static void add_leaks(struct hooked *hooked)
{
	uint64_t now = hooked->run.now, age = hooked->plan->older_than;

	live_allocs_close(&hooked->live_allocs, age ? now - MIN(age, now) : UINT64_MAX);
	for (size_t i = 0; i < hooked->live_allocs.entries.count; i++)
		add_sample(hooked, hooked->live_allocs.entries.items[i], 1);
	if (losses_total(&hooked->run))
		buffer_puts(
			&hooked->own_remarks,
			"these leaks are unsure: events were lost, so some of this memory may have been freed\n");
}

static int end(struct sink *sink)
{
	struct hooked *hooked = hooked_of(sink);

	update_run(hooked);
	add_sleepers(hooked);
	if (hooked->plan->rule.frees)
		add_leaks(hooked);
	if (hooked->overflow)
		buffer_printf(
			&hooked->own_remarks,
			"%.1f%% is under [overflow]: there were more distinct stacks than a table holds; raise --table-size\n",
			100.0 * hooked->overflow / hooked->total);
	return flush(hooked) ?: hooked->next->end(hooked->next);
}

static bool probes_malloc(const struct rule *rule)
{
	return rule->profile == KTRAIL_PROFILE_MALLOC;
}

static int make_rule(struct profile_plan *plan)
{
	const struct stack_options *stack = &plan->stack;
	struct rule *rule = &plan->rule;

	rule->cmd = plan->cmd;
	rule->profile = plan->kernel_memory ? KTRAIL_PROFILE_KMALLOC : plan->kind->profile;
	rule->frees = plan->kind->frees;
	rule->states = states_for_module(plan->states);
	rule->symbols = stack->symbols;
	rule->user_bytes = stack->size;
	if (stack->stacks != STACKS_KERNEL)
		rule->user_stacks = stack->unwind == UNWIND_FP ? KTRAIL_USER_STACKS_FRAMES :
								 KTRAIL_USER_STACKS_BYTES;
	/* Only its kernel stack tells a page for the slab allocator from another. */
	rule->no_stack = probes_malloc(rule) ||
			 (stack->stacks == STACKS_USER && rule->profile != KTRAIL_PROFILE_KMALLOC);
	if (probes_malloc(rule) && stack->stacks == STACKS_KERNEL)
		return msg_error("--stacks kernel: calls of malloc() have only user stacks");
	if (plan->kind->target)
		return target_parse(&rule->targets, plan->kind->target);
	return probes_malloc(rule) ? allocators_probe(plan) : 0;
}

static bool needs_sleepers(const struct profile_plan *plan)
{
	return (plan->rule.profile == KTRAIL_PROFILE_OFFCPU ||
		plan->rule.profile == KTRAIL_PROFILE_OFFWAKE) &&
	       (!plan->cmd || task_filter_given(&plan->rule.task_filter));
}

static int capture(struct hooked *hooked)
{
	struct profile_plan *plan = hooked->plan;
	struct capture_plan capture = {
		.rule = plan->rule,
		.cmd = plan->cmd,
		.command_line = plan->command_line,
		.verb = "profiling",
		.output = plan->to_stdout ? STDOUT_FILENO : -1,
		.binary = true,
	};
	struct capture_result result;
	int status = capture_run(&capture, &hooked->sink, &result);

	plan->rule = capture.rule;
	hooked->result->complete = result.complete;
	losses_report(&(struct run){ .remarks = buffer_string(&hooked->own_remarks) });
	return status;
}

int profile_hooked(struct profile_plan *plan, struct sink *sink, struct profile_result *result)
{
	struct hooked hooked = {
		{ begin, take_events, idle, end }, sink, plan, result, .builder.plan = plan,
	};
	int status = make_rule(plan);

	if (!status && needs_sleepers(plan))
		status = sleepers_prepare(&hooked.sleepers, plan);
	status = status ?: capture(&hooked);
	if (plan->rule.frees && hooked.total)
		result->why_empty = plan->older_than ?
					    "all that was allocated was freed, or is too young" :
					    "all that was allocated was freed";
	stack_builder_release(&hooked.builder);
	sleepers_release(&hooked.sleepers);
	live_allocs_release(&hooked.live_allocs);
	live_allocs_release(&hooked.last_freed);
	array_free(&hooked.samples);
	buffer_free(&hooked.filters);
	buffer_free(&hooked.remarks);
	buffer_free(&hooked.own_remarks);
	return status;
}
