/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fast path, for nearly all calls: a task, one rule that concerns it, and nothing unusual.
 * kt_cpu_refresh() has looked up what that rule needs. Each function here either does the whole job
 * or returns false having changed nothing, and the slow path then does the same job.
 * It is taken only while the CPUs' clocks agree, so it reads sched_clock() without asking.
 */
#ifndef KT_TRACE_FAST_PATH_H
#define KT_TRACE_FAST_PATH_H

#include "core/cpu.h"
#include "core/ring.h"
#include "core/shadow.h"
#include "trace/hooks.h"
#include "unwind/unwind.h"

static __always_inline void kt_fast_push(struct kt_shadow *shadow, struct ftrace_regs *fregs,
					 u32 label, u64 info)
{
	const unsigned long depth = shadow->depth;
	struct kt_frame *frame = &shadow->frames[depth];
	unsigned long *address = kt_arch_return_address(fregs);

	frame->slot = kt_arch_return_slot(fregs);
	frame->ret = *address;
	frame->info = info;
	shadow->labels[depth] = label;
	shadow->depth = depth + 1;
	barrier(); /* an NMI that unwinds must find a frame for each trampoline */
	*address = KT_TRAMPOLINE;
}

static __always_inline bool kt_fast_record(struct kt_cpu *cpu, u32 label, struct ftrace_regs *fregs)
{
	struct kt_fast *fast = &cpu->fast;
	u32 size = sizeof(struct ktrail_record), depth = *fast->open;
	u32 head = KTRAIL_HEAD(KTRAIL_TYPE_ENTRY, KTRAIL_CONTEXT_TASK, depth, label);
	struct kt_ring *ring = fast->ring;
	struct ktrail_record *record;
	u64 now;

	if (unlikely(depth >= fast->depths))
		return depth < KTRAIL_MAX_DEPTH;
	if (unlikely(ring->head + size + sizeof(u32) > ring->limit ||
		     (!cpu->shadow->depth && kt_cpu_renamed(cpu))))
		return false;
	/* The reader sees nothing of the record before it is committed. */
	record = (struct ktrail_record *)(ring->base + ring->head);
	if (depth < fast->stack_depths) {
		const u32 stack = kt_arch_unwind(cpu->fast.stacks, cpu->shadow, fregs, false);

		if (unlikely(stack & KTRAIL_STACK_CUT))
			return false;
		*(u32 *)(record + 1) = stack;
		head += KTRAIL_TYPE_ENTRY_STACK - KTRAIL_TYPE_ENTRY;
		size += sizeof(stack);
	}
	record->head = head;
	now = sched_clock();
	if (unlikely(now - ring->time > U32_MAX))
		return false;
	record->delta = now - ring->time;
	if (unlikely(fast->limited) && !*fast->open && !kt_rule_take(fast->rule))
		return true;
	ring->time = now;
	ring->calls++;
	kt_ring_commit(ring, size);
	++*fast->open;
	kt_fast_push(cpu->shadow, fregs, label, fast->info);
	return true;
}

static __always_inline bool kt_fast_begin_sum(struct kt_cpu *cpu, u32 label,
					      struct ftrace_regs *fregs)
{
	const struct kt_rule *rule = cpu->fast.rule;
	struct kt_call_data *data =
		kt_call_data_push(&cpu->shadow->data_stack, rule, sizeof(struct ktrail_key));
	struct ktrail_key *key;

	if (unlikely(!data))
		return false;
	data->flags = 0;
	key = (void *)data->words;
	*key = (struct ktrail_key){ .label = label };
	if (rule->by)
		key->stack = kt_arch_unwind(cpu->fast.stacks, cpu->shadow, fregs, false);
	kt_fast_push(cpu->shadow, fregs, label, cpu->fast.info);
	data->start = sched_clock();
	return true;
}

static __always_inline bool kt_fast_enter(struct kt_cpu *cpu, unsigned long ip,
					  struct ftrace_regs *fregs)
{
	const struct kt_hook *hook;

	if (unlikely(cpu->fast.task != current || !in_task() ||
		     !kt_arch_on_task_stack(kt_arch_return_slot(fregs)) ||
		     atomic_read(&current->tracing_graph_pause) ||
		     cpu->shadow->depth == KTRAIL_MAX_DEPTH))
		return false;
	hook = kt_hooks_find(ip);
	if (unlikely((hook->match_key & cpu->fast.match_mask) != cpu->fast.match_key || hook->role))
		return false;
	if (cpu->fast.open)
		return kt_fast_record(cpu, hook->label, fregs);
	return kt_fast_begin_sum(cpu, hook->label, fregs);
}

static __always_inline bool kt_fast_return(struct kt_fast *fast)
{
	const u64 now = sched_clock();
	struct kt_ring *ring = fast->ring;
	struct ktrail_record *record = (struct ktrail_record *)(ring->base + ring->head);

	if (unlikely(ring->head + sizeof(*record) > ring->limit || now - ring->time > U32_MAX))
		return false;
	record->delta = now - ring->time;
	record->head = KTRAIL_HEAD(KTRAIL_TYPE_RETURN, KTRAIL_CONTEXT_TASK, --*fast->open, 0);
	ring->time = now;
	kt_ring_commit(ring, sizeof(*record));
	return true;
}

static __always_inline bool kt_fast_end_sum(struct kt_fast *fast, struct kt_data_stack *data_stack)
{
	struct kt_call_data *data = kt_call_data_top(data_stack);
	u64 duration;

	if (unlikely(data->serial != fast->rule->serial))
		return false;
	duration = kt_duration(data->start, sched_clock());
	((struct ktrail_key *)data->words)->step = kt_table_step(duration);
	kt_table_add(&fast->ring->table, data->words, sizeof(struct ktrail_key) / sizeof(u64),
		     duration);
	kt_call_data_pop(data_stack);
	return true;
}

static __always_inline bool kt_fast_leave(struct kt_cpu *cpu, unsigned long *slot)
{
	struct kt_shadow *shadow = cpu->shadow;
	const struct kt_frame *top;

	if (unlikely(cpu->fast.task != current || !shadow->depth))
		return false;
	top = &shadow->frames[shadow->depth - 1];
	if (unlikely(top->slot != slot || top->ret == KT_TRAMPOLINE ||
		     READ_ONCE(top->info) != cpu->fast.info))
		return false;
	if (unlikely(cpu->fast.open ? !kt_fast_return(&cpu->fast) :
				      !kt_fast_end_sum(&cpu->fast, &shadow->data_stack)))
		return false;
	*slot = top->ret;
	barrier(); /* as in kt_fast_push() */
	shadow->depth--;
	return true;
}

#endif
