// SPDX-License-Identifier: GPL-2.0
/*
 * The kind cpu: perf's timer samples the running tasks. A thread only empties the rings into a
 * queue, so that nothing is lost while the main thread reads symbols and debug data.
 */
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "profile/sampling.h"

#define DEFAULT_FREQUENCY 999
#define COLLECT_NS (50 * NS_PER_MS)
#define MAX_QUEUE (256 << 20)
#define MAX_HELD (128 << 20)
#define MIN_RING (256 << 10)
#define MAX_RING (32 << 20)
#define MAX_RINGS (512 << 20)
#define RING_SECONDS 0.1
#define CHAIN_SIZE 512

struct sample_record {
	struct perf_event_header header;
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, reserved;
	uint64_t count;
	/* For DWARF there follow: ABI, [registers], room, [that many bytes, how many are filled]. */
	uint64_t chain[];
};

/* Where the parts of a record lie. */
struct sample {
	const struct sample_record *record;
	const uint64_t *kernel;
	size_t kernel_count;
	bool kernel_cut;
	struct user_stack user;
	struct registers registers;
};

/* A sample that waits for a perf map. */
struct held_sample {
	struct event event;
	uint32_t kernel;
	struct user_stack user;
};

struct cpu_sampler {
	struct sampling sampling;
	struct perf *perf;
	bool copies_stacks;
	uint32_t max_chain;

	pthread_mutex_t lock;
	struct buffer queue; /* records, without the unfilled part of their stacks */
	uint64_t overflowed;
	uint64_t throttled;

	struct buffer batch;
	ARRAY(const struct sample_record *) sorted;
	ARRAY(struct held_sample) held;
	size_t held_size;
};

/* The word that says how much room the stack has. */
static uint64_t *stack_room(const struct sample_record *record)
{
	const uint64_t *abi = record->chain + record->count;

	return (uint64_t *)abi + 1 + (*abi ? REGISTERS : 0);
}

static void enqueue(const struct perf_event_header *header, void *context)
{
	struct cpu_sampler *cpu = context;
	const uint64_t *room;
	struct sample_record *copy;
	size_t size = header->size, filled = 0;

	cpu->throttled += header->type == PERF_RECORD_THROTTLE;
	if (header->type != PERF_RECORD_SAMPLE)
		return;
	if (cpu->queue.length > MAX_QUEUE) {
		cpu->overflowed++;
		return;
	}
	if (cpu->copies_stacks) {
		room = stack_room((const void *)header);
		filled = *room ? room[1 + *room / WORD_SIZE] / WORD_SIZE * WORD_SIZE : 0;
		size = (const char *)(room + 1) - (const char *)header + filled;
	}
	copy = memcpy(buffer_room(&cpu->queue, size), header, size);
	cpu->queue.length += size;
	copy->header.size = size;
	if (cpu->copies_stacks)
		*stack_room(copy) = filled;
}

static void empty_rings(void *context)
{
	struct cpu_sampler *cpu = context;

	pthread_mutex_lock(&cpu->lock);
	perf_read(cpu->perf, enqueue, cpu);
	pthread_mutex_unlock(&cpu->lock);
}

static void split_chain(const struct cpu_sampler *cpu, struct sample *sample)
{
	const uint64_t *chain = sample->record->chain, *end = chain + sample->record->count;

	while (chain < end) {
		uint64_t context = *chain++;
		const uint64_t *first = chain;

		while (chain < end && *chain < PERF_CONTEXT_MAX)
			chain++;
		if (context == PERF_CONTEXT_KERNEL) {
			sample->kernel = first;
			sample->kernel_count = chain - first;
		} else if (context == PERF_CONTEXT_USER) {
			sample->user.addresses = first;
			sample->user.count = chain - first;
		}
	}
	sample->kernel_cut = sample->kernel_count >= cpu->max_chain;
	sample->user.cut = sample->kernel_count + sample->user.count >= cpu->max_chain;
}

static void split(const struct cpu_sampler *cpu, struct sample *sample)
{
	const uint64_t *abi = sample->record->chain + sample->record->count;

	split_chain(cpu, sample);
	/* For 32-bit programs there is only the chain. */
	if (!cpu->copies_stacks || *abi != PERF_SAMPLE_REGS_ABI_64 ||
	    (!sample->user.count && !sample->kernel_cut))
		return;
	arch_read_perf_registers(&sample->registers, abi + 1);
	sample->user.registers = &sample->registers;
	sample->user.size = *stack_room(sample->record);
	sample->user.bytes = stack_room(sample->record) + 1;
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
	return catalog_add_task(sampling->catalog,
				&(struct task){ .comm = !record->pid && sampling->plan->idle ?
								"[idle]" :
								"[unknown]" });
}

static bool is_wanted(const struct sampling *sampling, const struct task *task)
{
	struct whom whom = sampling->plan->rule.whom;

	/* The events are inherited by new threads and new processes alike. */
	if (whom.children)
		whom.pids.count = whom.tids.count = 0;
	return whom_matches_task(&whom, task);
}

/* Takes back the sample that was just added, if its stack may get better names yet. */
static void hold_if_unnamed(struct cpu_sampler *cpu, uint32_t kernel)
{
	struct sampling *sampling = &cpu->sampling;
	struct held_sample held = { *array_last(&sampling->events), kernel };

	if (cpu->held_size > MAX_HELD)
		return;
	held.user.addresses = symbols_unnamed(sampling->symbols, &held.user.count);
	if (!held.user.addresses)
		return;
	held.user.cut = catalog_stack(sampling->catalog, held.event.stack)->cut;
	array_push(&cpu->held, held);
	cpu->held_size += sizeof(held) + held.user.count * WORD_SIZE;
	sampling->events.count--;
}

static void add_held(struct cpu_sampler *cpu)
{
	struct sampling *sampling = &cpu->sampling;

	for (size_t i = 0; i < cpu->held.count; i++) {
		struct held_sample *held = &cpu->held.items[i];
		uint32_t pid = catalog_task(sampling->catalog, held->event.task)->pid;

		held->event.stack = symbols_stack(sampling->symbols, pid, held->event.time,
						  held->kernel, &held->user, 0);
		array_push(&sampling->events, held->event);
	}
}

static void take_sample(struct cpu_sampler *cpu, const struct sample_record *record)
{
	struct sampling *sampling = &cpu->sampling;
	uint32_t task = find_task(sampling, record), kernel, stack;
	struct sample sample = { record };

	if (!sampling_wants(sampling, record->time) ||
	    !is_wanted(sampling, catalog_task(sampling->catalog, task)))
		return;
	split(cpu, &sample);
	kernel = kernel_stack(&sampling->kernel, sample.kernel, sample.kernel_count,
			      sample.kernel_cut);
	stack = symbols_stack(sampling->symbols, record->pid, record->time, kernel,
			      catalog_task(sampling->catalog, task)->pid ? &sample.user : NULL, 1);
	sampling_add(sampling,
		     (struct event){ record->time, task, record->cpu, .count = 1,
				     .stack = stack ?: side_stack(sampling->catalog, record) });
	hold_if_unnamed(cpu, kernel);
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
	sampling->run.lost[LOSS_SAMPLE] = perf_lost(cpu->perf) + cpu->overflowed;
	pthread_mutex_unlock(&cpu->lock);

	symbols_sync(sampling->symbols);
	cpu->sorted.count = 0;
	for (size_t at = 0; at < cpu->batch.length; at += (*array_last(&cpu->sorted))->header.size)
		array_push(&cpu->sorted, (const void *)(cpu->batch.data + at));
	array_sort(&cpu->sorted, compare_times);
	for (size_t i = 0; i < cpu->sorted.count; i++)
		take_sample(cpu, cpu->sorted.items[i]);
	if (last)
		add_held(cpu);
	if (last && cpu->throttled)
		buffer_printf(
			&sampling->notes,
			"the kernel paused sampling %s time%s, to keep within kernel.perf_event_max_sample_rate; lower -F\n",
			format_count(cpu->throttled).text, plural(cpu->throttled));
}

static uint64_t choose_frequency(struct sampling *sampling)
{
	uint64_t wanted = sampling->plan->frequency ?: DEFAULT_FREQUENCY;
	uint64_t limit = MAX(perf_setting("perf_event_max_sample_rate", wanted), 1);

	if (wanted > limit)
		buffer_printf(
			&sampling->notes,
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

	if (cpu->copies_stacks) {
		attr.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
		attr.sample_regs_user = arch_perf_registers();
		attr.sample_stack_user = plan->stack.size;
	}
	return attr;
}

static int start(struct sampling *sampling)
{
	struct cpu_sampler *cpu = container_of(sampling, struct cpu_sampler, sampling);
	const struct profile_plan *plan = sampling->plan;
	uint64_t frequency = choose_frequency(sampling);
	struct perf_event_attr attr;
	size_t ring_size;

	if (plan->rule.whom.cgroup && plan->rule.whom.children)
		return msg_error("a CPU profile cannot take both --cgroup and --children");
	sampling->symbols = symbols_open(sampling->catalog, &plan->stack.symbols, &sampling->scope);
	if (!sampling->symbols)
		return -1;
	cpu->copies_stacks = plan->stack.unwind == UNWIND_DWARF &&
			     plan->stack.stacks != STACKS_KERNEL;
	cpu->max_chain = perf_setting("perf_event_max_stack", PERF_MAX_STACK_DEPTH);
	attr = make_attr(cpu, frequency);
	ring_size = choose_ring_size(plan, frequency, attr.sample_stack_user);
	cpu->perf = perf_open(&attr, &sampling->scope, ring_size, false);
	if (!cpu->perf && errno == EACCES && plan->stack.stacks != STACKS_KERNEL) {
		attr.exclude_kernel = 1;
		buffer_puts(
			&sampling->notes,
			"time in the kernel is left out: it takes sudo, or kernel.perf_event_paranoid at 1 or less\n");
		cpu->perf = perf_open(&attr, &sampling->scope, ring_size, false);
	}
	return cpu->perf ? perf_watch(cpu->perf, empty_rings, cpu) : perf_report(&sampling->scope);
}

static void release(struct sampling *sampling)
{
	struct cpu_sampler *cpu = container_of(sampling, struct cpu_sampler, sampling);

	perf_close(cpu->perf);
	buffer_free(&cpu->queue);
	buffer_free(&cpu->batch);
	array_free(&cpu->sorted);
	for (size_t i = 0; i < cpu->held.count; i++)
		free((void *)cpu->held.items[i].user.addresses);
	array_free(&cpu->held);
}

int profile_cpu(struct profile_plan *plan, struct sink *sink, struct profile_result *result)
{
	struct cpu_sampler cpu = {
		.sampling = { start, collect, release, COLLECT_NS },
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};

	result->why_empty =
		"it hardly ran: raise -F, or see where it waits with 'ktrail profile proc'";
	return sampling_run(&cpu.sampling, plan, sink, result);
}
