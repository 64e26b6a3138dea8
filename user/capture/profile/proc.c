// SPDX-License-Identifier: GPL-2.0
/* ktrail profile proc: samples every thread's state, syscall and stack from /proc. */
#include <stdio.h>

#include "base/text.h"
#include "capture/profile/frames.h"
#include "capture/profile/proc_poller.h"
#include "capture/profile/sampling.h"
#include "capture/profile/states.h"
#include "capture/profile/syscalls.h"

#define DEFAULT_FREQUENCY 49
#define COLLECT_NS (50 * NS_PER_MS)
/* A smaller share of missed rounds changes no figure by much. */
#define MISSED_PERCENT_TO_WARN 5

/* The last snapshot of a thread, named. */
struct named_stack {
	uint32_t stack;
	bool has_user_stack;
	bool cut;
};

struct proc_sampler {
	struct sampling sampling;
	struct proc_poller poller;
	ARRAY(struct named_stack) stacks;
	struct map by_tid;
	struct frames frames;
	bool refused;
};

static struct named_stack *last_stack(struct proc_sampler *proc, uint32_t tid)
{
	if (!map_get(&proc->by_tid, tid)) {
		array_push(&proc->stacks, (struct named_stack){ 0 });
		map_set(&proc->by_tid, tid, proc->stacks.count);
	}
	return &proc->stacks.items[map_get(&proc->by_tid, tid) - 1];
}

static void add_mark(struct frames *frames, const char *prefix, const char *word)
{
	char name[64];

	snprintf(name, sizeof(name), "[%s%s]", prefix, word);
	frames_add_mark(frames, name);
}

/* The state and the syscall go outermost, so that pictures and reports group by them first. */
static uint32_t mark_stack(struct frames *frames, const struct snapshot *snapshot, uint32_t stack)
{
	frames_add_stack(frames, stack);
	if (snapshot->syscall >= 0)
		add_mark(frames, "sys:", syscall_name(snapshot->syscall).text);
	add_mark(frames, "", state_of_letter(snapshot->stat.state)->name);
	return frames_finish(frames);
}

static uint32_t find_stack(struct proc_sampler *proc, const struct thread_sample *sample)
{
	struct sampling *sampling = &proc->sampling;
	struct named_stack *named = last_stack(proc, sample->id.tid);
	const struct snapshot *snapshot = sample->snapshot;
	uint32_t stack;

	if (!snapshot) {
		symbols_count(sampling->symbols, named->cut, named->has_user_stack);
		return named->stack;
	}
	stack = snapshot_stack(snapshot, &sampling->kernel, sampling->symbols, sample->id.pid,
			       sample->time);
	proc->refused |= snapshot->refused;
	named->has_user_stack = snapshot->user;
	named->cut = stack && catalog_stack(sampling->loop.catalog, stack)->cut;
	named->stack = mark_stack(&proc->frames, snapshot, stack);
	return named->stack;
}

static void add_sample(struct proc_sampler *proc, const struct thread_sample *sample)
{
	struct sampling *sampling = &proc->sampling;
	struct task task = { sample->id.tid, sample->id.pid, sample->id.tid, sample->stat.comm };

	if (sampling_wants(sampling, sample->time))
		sampling_add(sampling,
			     (struct event){ sample->time,
					     catalog_add_task(sampling->loop.catalog, &task),
					     sample->stat.cpu, .stack = find_stack(proc, sample) });
}

static void add_remarks(struct proc_sampler *proc, const struct poll_batch *last)
{
	struct sampling *sampling = &proc->sampling;
	uint64_t missed = last->due - last->taken;

	if (proc->refused)
		buffer_puts(
			&sampling->own_remarks,
			"some threads show no syscall or user stack: reading theirs takes sudo\n");
	if (missed * 100 > last->due * MISSED_PERCENT_TO_WARN)
		buffer_printf(
			&sampling->own_remarks,
			"%s of %s rounds were missed, and their time is given to no state; lower -F, or name fewer threads\n",
			format_count(missed).text, format_count(last->due).text);
}

static void collect(struct sampling *sampling, bool last)
{
	struct proc_sampler *proc = container_of(sampling, struct proc_sampler, sampling);
	struct poll_batch batch;

	/* Before the first collection, the command is only a copy of ktrail. */
	if (last)
		proc_poller_stop(&proc->poller);
	else if (!proc->poller.started && proc_poller_start(&proc->poller))
		loop_set_sink_status(&sampling->loop, -1);
	batch = proc_poller_take(&proc->poller);
	for (size_t i = 0; i < batch.samples.count; i++) {
		struct thread_sample *sample = &batch.samples.items[i];

		add_sample(proc, sample);
		if (sample->snapshot)
			snapshot_release(sample->snapshot);
		free(sample->snapshot);
	}
	array_free(&batch.samples);
	if (last)
		add_remarks(proc, &batch);
}

static int start(struct sampling *sampling)
{
	struct proc_sampler *proc = container_of(sampling, struct proc_sampler, sampling);

	sampling->symbols =
		symbols_open(sampling->loop.catalog, &sampling->plan->stack.symbols, NULL);
	sampling->loop.run.period = proc->poller.period;
	proc->poller.symbols = sampling->symbols;
	proc->frames.catalog = sampling->loop.catalog;
	return thread_list_init(&proc->poller.thread_list, &sampling->scope);
}

static void release(struct sampling *sampling)
{
	struct proc_sampler *proc = container_of(sampling, struct proc_sampler, sampling);

	proc_poller_release(&proc->poller);
	array_free(&proc->stacks);
	map_free(&proc->by_tid);
	frames_release(&proc->frames);
}

int profile_proc(struct profile_plan *plan, struct sink *sink, struct profile_result *result)
{
	struct proc_sampler proc = {
		.sampling = { start, collect, release, COLLECT_NS },
		.poller = { .plan = plan,
			    .period = NS_PER_S / (plan->frequency ?: DEFAULT_FREQUENCY),
			    .lock = PTHREAD_MUTEX_INITIALIZER },
	};

	pthread_cond_init(&proc.poller.stop, NULL);
	result->why_empty = "no thread matched while ktrail looked";
	return sampling_run(&proc.sampling, plan, sink, result);
}
