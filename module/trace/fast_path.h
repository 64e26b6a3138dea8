/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fast path, for nearly all calls: a task, one rule that concerns it, and nothing unusual.
 * kt_cpu_refresh() has looked up what that rule needs. Each function here either does the whole job
 * or returns false having changed nothing, and the slow path then does the same job.
 *
 * With @plain, a function takes only the calls that need no stack, limit or new page, and it reads
 * the cheapest clock. That copy of it calls no function, and so has few registers to save.
 */
#ifndef KT_TRACE_FAST_PATH_H
#define KT_TRACE_FAST_PATH_H

#include "core/cpu.h"
#include "core/event.h"
#include "core/ring.h"
#include "core/shadow.h"
#include "trace/hooks.h"
#include "unwind/unwind.h"

static __always_inline u64 kt_fast_clock(const bool plain)
{
	return plain ? kt_clock_cheapest() : kt_clock();
}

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

/* Whether the fast path can take the call at @ip, and if so its @label. */
static __always_inline bool kt_fast_match(const struct kt_cpu *cpu, unsigned long ip,
					  const unsigned long *slot, u32 *label)
{
	const struct kt_hook *hook;

	if (unlikely(cpu->fast.task != current || !in_task() || !kt_arch_on_task_stack(slot) ||
		     atomic_read(&current->tracing_graph_pause) ||
		     cpu->shadow->depth == KTRAIL_MAX_DEPTH))
		return false;
	hook = kt_hooks_find(ip);
	*label = hook->label;
	return likely(hook->match_key & cpu->fast.match_bit);
}

/* The size of the record that goes before a call's, for @values bytes in the CPU's scratch event. */
static __always_inline u32 kt_fast_prefix_size(u32 values)
{
	return values ? sizeof(struct ktrail_record) + values : 0;
}

/* Writes that record, if there is one. Returns the call's, which comes at the same time. */
static __always_inline struct ktrail_record *kt_fast_begin_record(const struct kt_cpu *cpu,
								  const struct kt_ring *ring,
								  u32 values, u64 now)
{
	struct ktrail_record *record = (struct ktrail_record *)(ring->base + ring->head);

	record->delta = now - ring->time;
	return kt_ring_fill_prefix(record, KTRAIL_KIND_VALUES, cpu->scratch->body, values);
}

static __always_inline bool kt_fast_record(struct kt_cpu *cpu, u32 label, struct ftrace_regs *fregs,
					   u32 values, const bool plain)
{
	struct kt_fast *fast = &cpu->fast;
	u32 size = kt_fast_prefix_size(values) + sizeof(struct ktrail_record);
	u32 depth = *fast->open, stack = 0;
	const bool has_stack = !plain && depth < fast->stack_depths;

	struct kt_ring *ring = fast->ring;
	struct ktrail_record *record;
	u64 now;

	if (!plain && unlikely(depth >= fast->depths))
		return depth < KTRAIL_MAX_DEPTH;
	if (unlikely(ring->head + size + sizeof(u32) > ring->limit ||
		     (!cpu->shadow->depth && kt_cpu_renamed(cpu))))
		return false;
	if (has_stack) {
		stack = kt_arch_unwind(fast->rule->stacks, cpu->shadow, fregs, false);
		if (unlikely(stack & KTRAIL_STACK_CUT))
			return false;
		size += sizeof(stack);
	}
	now = kt_fast_clock(plain);
	if (unlikely(now - ring->time > U32_MAX))
		return false;
	if (!plain && !depth && unlikely(fast->rule->limited) && !kt_rule_take(fast->rule))
		return true;
	record = kt_fast_begin_record(cpu, ring, values, now);
	record->head = KTRAIL_HEAD(has_stack ? KTRAIL_TYPE_ENTRY_STACK : KTRAIL_TYPE_ENTRY,
				   KTRAIL_CONTEXT_TASK, depth, label);
	if (has_stack)
		*(u32 *)(record + 1) = stack;
	ring->time = now;
	ring->calls++;
	kt_ring_commit(ring, size);
	*fast->open = depth + 1;
	kt_fast_push(cpu->shadow, fregs, label, fast->info);
	return true;
}

/* Whether the fast path can take the return through @slot, and if so its frame. */
static __always_inline bool kt_fast_match_return(const struct kt_cpu *cpu,
						 const unsigned long *slot,
						 const struct kt_frame **frame)
{
	const struct kt_frame *top;

	if (unlikely(cpu->fast.task != current || !cpu->shadow->depth))
		return false;
	top = *frame = cpu->shadow->frames + cpu->shadow->depth - 1;
	return likely(top->slot == slot && top->ret != KT_TRAMPOLINE &&
		      READ_ONCE(top->info) == cpu->fast.info);
}

static __always_inline bool kt_fast_record_return(struct kt_cpu *cpu, u64 now, u32 label,
						  u32 values)
{
	const u32 size = kt_fast_prefix_size(values) + sizeof(struct ktrail_record);
	struct kt_ring *ring = cpu->fast.ring;

	if (unlikely(ring->head + size > ring->limit || now - ring->time > U32_MAX))
		return false;
	kt_fast_begin_record(cpu, ring, values, now)->head =
		KTRAIL_HEAD(KTRAIL_TYPE_RETURN, KTRAIL_CONTEXT_TASK, --*cpu->fast.open, label);
	ring->time = now;
	kt_ring_commit(ring, size);
	return true;
}

static __always_inline void kt_fast_pop(struct kt_shadow *shadow, const struct kt_frame *top,
					unsigned long *slot)
{
	*slot = top->ret;
	barrier(); /* as in kt_fast_push() */
	shadow->depth--;
}

#endif
