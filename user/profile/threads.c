// SPDX-License-Identifier: GPL-2.0
/* The kind proc: samples every thread's state, syscall and stack from /proc, running or not. */
#include <stdio.h>

#include "base/text.h"
#include "profile/census.h"
#include "profile/frames.h"
#include "profile/sampling.h"
#include "profile/snapshot.h"
#include "profile/states.h"
#include "profile/syscalls.h"

#define DEFAULT_FREQUENCY 49

/* A thread that has not run since is still where it was. */
struct memory {
	uint64_t progress;
	char state;
	bool has_user_stack;
	bool cut;
	uint32_t stack;
	uint64_t layout; /* if it is a process: see struct proc_stat */
};

struct proc_sampler {
	struct sampling sampling;
	struct census census;
	ARRAY(struct memory) memories;
	struct map by_tid;
	struct frames frames;
	uint64_t rounds;
	uint64_t rounds_due;
	bool refused;
};

static struct memory *memory_of(struct proc_sampler *proc, uint32_t tid)
{
	if (!map_get(&proc->by_tid, tid)) {
		array_push(&proc->memories, (struct memory){ 0 });
		map_set(&proc->by_tid, tid, proc->memories.count);
	}
	return &proc->memories.items[map_get(&proc->by_tid, tid) - 1];
}

static void add_mark(struct frames *frames, const char *prefix, const char *word)
{
	char name[64];

	snprintf(name, sizeof(name), "[%s%s]", prefix, word);
	frames_add_mark(frames, name);
}

/* The state and the syscall go outermost, so that pictures and reports group by them first. */
static uint32_t mark_stack(struct frames *frames, const struct snapshot *snapshot)
{
	frames_add_stack(frames, snapshot->stack);
	if (snapshot->syscall >= 0)
		add_mark(frames, "sys:", syscall_name(snapshot->syscall).text);
	add_mark(frames, "", state_of_letter(snapshot->stat.state)->name);
	return frames_finish(frames);
}

static bool is_wanted(const struct profile_plan *plan, const struct proc_stat *stat)
{
	uint32_t states = plan->states ?: ~(uint32_t)(STATE_IDLE | STATE_PARKED | STATE_ZOMBIE);
	struct whom names = { .comms = plan->rule.whom.comms };

	if (plan->idle)
		states |= STATE_IDLE | STATE_PARKED;
	return states & state_of_letter(stat->state)->bit &&
	       whom_matches_cpu(&plan->rule.whom, stat->cpu) &&
	       whom_matches_task(&names, &(struct task){ .comm = stat->comm });
}

static uint32_t find_stack(struct proc_sampler *proc, struct thread_id id, uint64_t time,
			   const struct proc_stat *stat)
{
	struct sampling *sampling = &proc->sampling;
	struct snapshot_tools tools = { &sampling->kernel, sampling->symbols,
					&sampling->plan->stack };
	uint64_t progress = snapshot_progress(id.pid, id.tid);
	struct memory *memory = memory_of(proc, id.tid);
	struct snapshot snapshot;

	if (progress && progress == memory->progress && stat->state == memory->state) {
		symbols_count(sampling->symbols, memory->cut, memory->has_user_stack);
		return memory->stack;
	}
	if (stat->state != 'R' && tools.options->stacks != STACKS_KERNEL &&
	    memory_of(proc, id.pid)->layout != stat->layout) {
		memory_of(proc, id.pid)->layout = stat->layout;
		symbols_rescan(sampling->symbols, id.pid, time);
	}
	if (!snapshot_take(&tools, id.pid, id.tid, time, &snapshot) ||
	    !is_wanted(sampling->plan, &snapshot.stat))
		return 0;
	proc->refused |= snapshot.refused;
	memory = memory_of(proc, id.tid);
	memory->progress = progress;
	memory->state = snapshot.stat.state;
	memory->has_user_stack = snapshot.has_user_stack;
	memory->cut = snapshot.stack && catalog_stack(sampling->catalog, snapshot.stack)->cut;
	memory->stack = mark_stack(&proc->frames, &snapshot);
	return memory->stack;
}

static void sample_thread(struct proc_sampler *proc, struct thread_id id, uint64_t time)
{
	struct sampling *sampling = &proc->sampling;
	struct proc_stat stat;
	struct task task = { id.tid, id.pid, id.tid, stat.comm };
	uint32_t stack;

	if (!proc_stat(id.pid, id.tid, &stat) || !is_wanted(sampling->plan, &stat))
		return;
	stack = find_stack(proc, id, time, &stat);
	/* A late round stands for those that it replaces, so that shares of time stay right. */
	if (stack)
		sampling_add(sampling,
			     (struct event){ time, catalog_add_task(sampling->catalog, &task),
					     stat.cpu, .count = sampling->periods,
					     .stack = stack });
}

static void add_notes(struct proc_sampler *proc)
{
	struct sampling *sampling = &proc->sampling;

	if (proc->refused)
		buffer_puts(
			&sampling->notes,
			"some threads show no syscall or user stack: reading theirs takes sudo\n");
	if (proc->rounds * 2 < proc->rounds_due)
		buffer_printf(
			&sampling->notes,
			"there was time for only %s of %s rounds, which stand for the rest; lower -F, or name fewer threads\n",
			format_count(proc->rounds).text, format_count(proc->rounds_due).text);
}

static void collect(struct sampling *sampling, bool last)
{
	struct proc_sampler *proc = container_of(sampling, struct proc_sampler, sampling);
	uint64_t time = monotonic_ns();

	if (last) {
		add_notes(proc);
		return;
	}
	proc->rounds++;
	proc->rounds_due += sampling->periods;
	symbols_sync(sampling->symbols);
	census_take(&proc->census);
	for (size_t i = 0; i < proc->census.threads.count && sampling_wants(sampling, time); i++)
		sample_thread(proc, proc->census.threads.items[i], time);
}

static int start(struct sampling *sampling)
{
	struct proc_sampler *proc = container_of(sampling, struct proc_sampler, sampling);

	sampling->symbols = symbols_open(sampling->catalog, &sampling->plan->stack.symbols, NULL);
	proc->frames.catalog = sampling->catalog;
	return census_init(&proc->census, &sampling->scope);
}

static void release(struct sampling *sampling)
{
	struct proc_sampler *proc = container_of(sampling, struct proc_sampler, sampling);

	census_release(&proc->census);
	array_free(&proc->memories);
	map_free(&proc->by_tid);
	frames_release(&proc->frames);
}

int profile_proc(struct profile_plan *plan, struct sink *sink, struct profile_result *result)
{
	struct proc_sampler proc = {
		.sampling = { start, collect, release,
			      NS_PER_S / (plan->frequency ?: DEFAULT_FREQUENCY) },
	};

	result->why_empty = "no thread matched while ktrail looked";
	return sampling_run(&proc.sampling, plan, sink, result);
}
