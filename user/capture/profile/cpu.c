// SPDX-License-Identifier: GPL-2.0
/*
 * ktrail profile cpu: samples the running tasks with perf's timer.
 *
 * A thread of its own empties the rings into a queue, so that nothing is lost while the main thread
 * reads symbols and debug data.
 */
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "capture/profile/cgroup.h"
#include "capture/profile/sample.h"
#include "capture/profile/sampling.h"
#include "os/tasks.h"

#define DEFAULT_FREQUENCY 999
#define COLLECT_NS (50 * NS_PER_MS)
#define MAX_QUEUE (256 << 20)
#define MAX_DEFERRED (128 << 20)
#define MIN_RING (256 << 10)
#define MAX_RING (32 << 20)
#define MAX_RINGS (512 << 20)
#define RING_SECONDS 0.1
#define CHAIN_SIZE 512

/* A sample that waits for a perf map. */
struct deferred_sample {
	struct event event;
	uint32_t kernel;
	struct user_stack user;
};

struct cpu_sampler {
	struct sampling sampling;
	struct perf *perf;
	struct sample_format format;
	struct cgroup_members cgroup; /* its folder is -1 unless perf cannot do that filtering */

	pthread_mutex_t lock;
	struct buffer queue; /* of packed records */
	uint64_t overflowed;
	uint64_t throttled;

	struct buffer batch;
	ARRAY(const struct sample_record *) sorted;
	ARRAY(struct deferred_sample) deferred;
	size_t deferred_size;
};

static void enqueue(const struct perf_event_header *header, void *context)
{
	struct cpu_sampler *cpu = context;

	if (header->type == PERF_RECORD_THROTTLE)
		cpu->throttled++;
	else if (header->type == PERF_RECORD_SAMPLE && cpu->queue.length > MAX_QUEUE)
		cpu->overflowed++;
	else if (header->type == PERF_RECORD_SAMPLE)
		sample_pack(&cpu->format, (const void *)header, &cpu->queue);
}

static void empty_rings(void *context)
{
	struct cpu_sampler *cpu = context;

	pthread_mutex_lock(&cpu->lock);
	perf_read(cpu->perf, enqueue, cpu);
	pthread_mutex_unlock(&cpu->lock);
}

/* Stands for the side that the sample was on, when only the other's stacks are taken. */
static uint32_t side_stack(struct catalog *catalog, const struct sample_record *record)
{
	bool user = (record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER;
	struct func mark = { user ? "[user]" : "[kernel]", "", SPACE_MARK };
	struct frame frame = { catalog_add_func(catalog, &mark) };

	return catalog_add_stack(catalog, &(struct stack){ &frame, 1 });
}

static uint32_t find_task(struct sampling *sampling, const struct sample_record *record)
{
	/* The id is 0 for the idle task and outside ktrail's PID namespace, and -1 once it is freed. */
	if (record->pid && record->pid != UINT32_MAX && record->tid != UINT32_MAX)
		return symbols_task(sampling->symbols, record->pid, record->tid, record->time);
	return catalog_add_task(sampling->loop.catalog,
				&(struct task){ .comm = !record->pid && sampling->plan->idle ?
								"[idle]" :
								"[unknown]" });
}

static bool is_wanted(const struct cpu_sampler *cpu, const struct task *task, uint64_t time)
{
	struct task_filter task_filter = cpu->sampling.plan->rule.task_filter;

	/* The events are inherited by new threads and new processes alike. */
	if (task_filter.children)
		task_filter.pids.count = task_filter.tids.count = 0;
	return task_filter_matches_task(&task_filter, task) &&
	       (cpu->cgroup.folder < 0 ||
		cgroup_members_have(&cpu->cgroup, cpu->sampling.symbols, task, time));
}

/* Takes back the sample that was just added, if its stack may get better names yet. */
static void defer_if_unnamed(struct cpu_sampler *cpu, uint32_t kernel)
{
	struct sampling *sampling = &cpu->sampling;
	struct deferred_sample deferred = { *array_last(&sampling->events), kernel };

	if (cpu->deferred_size > MAX_DEFERRED)
		return;
	deferred.user.addresses = symbols_defer(sampling->symbols, &deferred.user.count);
	if (!deferred.user.addresses)
		return;
	deferred.user.cut = catalog_stack(sampling->loop.catalog, deferred.event.stack)->cut;
	array_push(&cpu->deferred, deferred);
	cpu->deferred_size += sizeof(deferred) + deferred.user.count * WORD_SIZE;
	sampling->events.count--;
}

static void add_deferred(struct cpu_sampler *cpu)
{
	struct sampling *sampling = &cpu->sampling;

	for (size_t i = 0; i < cpu->deferred.count; i++) {
		struct deferred_sample *deferred = &cpu->deferred.items[i];
		uint32_t pid = catalog_task(sampling->loop.catalog, deferred->event.task)->pid;

		deferred->event.stack = symbols_retry(sampling->symbols, pid, deferred->event.time,
						      deferred->kernel, &deferred->user);
		array_push(&sampling->events, deferred->event);
	}
}

static void take_sample(struct cpu_sampler *cpu, const struct sample_record *record)
{
	struct sampling *sampling = &cpu->sampling;
	uint32_t task = find_task(sampling, record), kernel, stack;
	struct sample sample = { record };

	if (!sampling_wants(sampling, record->time) ||
	    !is_wanted(cpu, catalog_task(sampling->loop.catalog, task), record->time))
		return;
	sample_split(&cpu->format, &sample);
	kernel = kernel_stack(&sampling->kernel, sample.kernel, sample.kernel_count,
			      sample.kernel_cut);
	stack = symbols_stack(sampling->symbols, record->pid, record->time, kernel,
			      catalog_task(sampling->loop.catalog, task)->pid ? &sample.user : NULL,
			      1);
	sampling_add(sampling,
		     (struct event){ record->time, task, record->cpu,
				     .stack = stack ?:
						      side_stack(sampling->loop.catalog, record) });
	defer_if_unnamed(cpu, kernel);
}

static int compare_times(const void *left, const void *right)
{
	const struct sample_record *const *a = left, *const *b = right;

	return ((*a)->time > (*b)->time) - ((*a)->time < (*b)->time);
}

static void collect(struct sampling *sampling, bool last)
{
	struct cpu_sampler *cpu = container_of(sampling, struct cpu_sampler, sampling);
	struct buffer spare = { cpu->batch.data, 0, cpu->batch.capacity };

	if (last) {
		perf_stop(cpu->perf);
		empty_rings(cpu);
	}
	pthread_mutex_lock(&cpu->lock);
	cpu->batch = cpu->queue;
	cpu->queue = spare;
	sampling->loop.run.lost[LOSS_SAMPLE] = perf_lost(cpu->perf) + cpu->overflowed;
	pthread_mutex_unlock(&cpu->lock);

	symbols_sync(sampling->symbols);
	if (cpu->cgroup.folder >= 0)
		cgroup_members_update(&cpu->cgroup);
	cpu->sorted.count = 0;
	for (size_t at = 0; at < cpu->batch.length; at += (*array_last(&cpu->sorted))->header.size)
		array_push(&cpu->sorted, (const void *)(cpu->batch.data + at));
	array_sort(&cpu->sorted, compare_times);
	for (size_t i = 0; i < cpu->sorted.count; i++)
		take_sample(cpu, cpu->sorted.items[i]);
	if (last)
		add_deferred(cpu);
	if (last && cpu->throttled)
		buffer_printf(
			&sampling->own_remarks,
			"the kernel paused sampling %s time%s, to keep within kernel.perf_event_max_sample_rate; lower -F\n",
			format_count(cpu->throttled).text, plural(cpu->throttled));
}

static uint64_t choose_frequency(struct sampling *sampling)
{
	uint64_t wanted = sampling->plan->frequency ?: DEFAULT_FREQUENCY;
	uint64_t limit = MAX(perf_setting("perf_event_max_sample_rate", wanted), 1);

	if (wanted > limit)
		buffer_printf(
			&sampling->own_remarks,
			"sampled at %s Hz, not %s: kernel.perf_event_max_sample_rate allows no more\n",
			format_count(limit).text, format_count(wanted).text);
	return MIN(wanted, limit);
}

static size_t choose_ring_size(const struct profile_plan *plan, uint64_t frequency, size_t copied)
{
	size_t size = MIN_RING, cpus = sysconf(_SC_NPROCESSORS_ONLN);

	while (size < (size_t)(frequency * (copied + CHAIN_SIZE) * RING_SECONDS) &&
	       size < MAX_RING && 2 * size * cpus <= MAX_RINGS)
		size *= 2;
	return plan->rule.ring_size ?: size;
}

static struct perf_event_attr make_attr(const struct cpu_sampler *cpu, uint64_t frequency)
{
	const struct profile_plan *plan = cpu->sampling.plan;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = NS_PER_S / frequency,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
			       PERF_SAMPLE_CALLCHAIN,
		.exclude_idle = !plan->idle,
		.exclude_callchain_kernel = plan->stack.stacks == STACKS_USER,
		.exclude_callchain_user = plan->stack.stacks == STACKS_KERNEL,
	};

	if (cpu->format.copies_stacks) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = arch_perf_registers();
		attr.sample_stack_user = plan->stack.size;
	}
	return attr;
}

static struct perf *open_events(struct cpu_sampler *cpu, const struct perf_scope *scope,
				uint64_t frequency)
{
	const struct profile_plan *plan = cpu->sampling.plan;
	struct perf_event_attr attr = make_attr(cpu, frequency);
	size_t ring_size = choose_ring_size(plan, frequency, attr.sample_stack_user);
	struct perf *perf = perf_open(&attr, scope, ring_size, false);

	if (perf || errno != EACCES || plan->stack.stacks == STACKS_KERNEL)
		return perf;
	attr.exclude_kernel = attr.exclude_callchain_kernel = 1;
	buffer_puts(
		&cpu->sampling.own_remarks,
		"time in the kernel is left out: it takes sudo, or kernel.perf_event_paranoid at 1 or less\n");
	return perf_open(&attr, scope, ring_size, false);
}

static int start(struct sampling *sampling)
{
	struct cpu_sampler *cpu = container_of(sampling, struct cpu_sampler, sampling);
	const struct profile_plan *plan = sampling->plan;
	uint64_t frequency = choose_frequency(sampling);
	struct task_filter task_filter = plan->rule.task_filter;

	sampling->symbols =
		symbols_open(sampling->loop.catalog, &plan->stack.symbols, &sampling->scope);
	if (!sampling->symbols)
		return -1;
	sampling->loop.run.period = NS_PER_S / frequency;
	cpu->format.copies_stacks = plan->stack.unwind == UNWIND_DWARF &&
				    plan->stack.stacks != STACKS_KERNEL;
	cpu->format.max_chain = perf_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH);
	if (!task_filter.cgroup || !task_filter_has_ids(&task_filter))
		cpu->perf = open_events(cpu, &sampling->scope, frequency);
	/*
	 * An event is for tasks or for a cgroup, not both. And a cgroup lacks perf's controller if
	 * that is mounted as version 1, or until some other controller is enabled at the root.
	 */
	if (!cpu->perf && task_filter.cgroup &&
	    (task_filter_has_ids(&task_filter) || errno == ENOENT)) {
		cpu->cgroup.folder = task_filter_open_cgroup(&task_filter);
		if (cpu->cgroup.folder < 0)
			return -1;
		task_filter.cgroup = NULL;
		cpu->perf = open_events(
			cpu, &(struct perf_scope){ &task_filter, .monotonic = true }, frequency);
	}
	return cpu->perf ? perf_watch(cpu->perf, empty_rings, cpu) : perf_report(&sampling->scope);
}

static void release(struct sampling *sampling)
{
	struct cpu_sampler *cpu = container_of(sampling, struct cpu_sampler, sampling);

	perf_close(cpu->perf);
	cgroup_members_release(&cpu->cgroup);
	buffer_free(&cpu->queue);
	buffer_free(&cpu->batch);
	array_free(&cpu->sorted);
	for (size_t i = 0; i < cpu->deferred.count; i++)
		free((void *)cpu->deferred.items[i].user.addresses);
	array_free(&cpu->deferred);
}

int profile_cpu(struct profile_plan *plan, struct sink *sink, struct profile_result *result)
{
	struct cpu_sampler cpu = {
		.sampling = { start, collect, release, COLLECT_NS },
		.cgroup.folder = -1,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};

	result->why_empty =
		"it hardly ran: raise -F, or see where it waits with 'ktrail profile proc'";
	return sampling_run(&cpu.sampling, plan, sink, result);
}
