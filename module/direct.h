/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The direct way, for nearly all calls: a task, one rule that concerns it, and nothing unusual.
 * kt_cpu_refresh() has looked up what that rule needs. Each function here either does the whole job
 * or returns false having changed nothing, and call.c then does the same job the general way.
 * It is taken only while the CPUs' clocks agree, so it reads sched_clock() without asking.
 */
#ifndef KT_DIRECT_H
#define KT_DIRECT_H

#include "tally.h"

static __always_inline void kt_direct_push(struct kt_shadow *shadow, struct ftrace_regs *fregs,
					   u32 label, u64 purpose)
{
	const unsigned long depth = shadow->depth;
	struct kt_frame *frame = &shadow->frames[depth];
	unsigned long *address = kt_arch_return_address(fregs);

	frame->slot = kt_arch_return_slot(fregs);
	frame->ret = *address;
	frame->purpose = purpose;
	shadow->labels[depth] = label;
	shadow->depth = depth + 1;
	barrier(); /* an NMI that unwinds must find a frame for each trampoline */
	*address = KT_TRAMPOLINE;
}

static __always_inline bool kt_direct_record(struct kt_cpu *cpu, u32 label,
					     struct ftrace_regs *fregs)
{
	struct kt_direct *direct = &cpu->direct;
	u32 size = sizeof(struct ktrail_record), depth = *direct->open;
	u32 head = KTRAIL_HEAD(KTRAIL_TYPE_ENTRY, KTRAIL_CONTEXT_TASK, depth, label);
	struct kt_ring *ring = direct->ring;
	struct ktrail_record *record;
	u64 now;

	if (unlikely(depth >= direct->depths))
		return depth < KTRAIL_MAX_DEPTH;
	if (unlikely(ring->head + size + sizeof(u32) > ring->limit ||
		     (!cpu->shadow->depth && kt_cpu_renamed(cpu))))
		return false;
	/* The reader sees nothing of the record before it is committed. */
	record = (struct ktrail_record *)(ring->base + ring->head);
	if (depth < direct->stack_depths) {
		const u32 stack = kt_arch_unwind(cpu->direct.stacks, cpu->shadow, fregs, false);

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
	if (unlikely(direct->limited) && !*direct->open && !kt_rule_take(direct->rule))
		return true;
	ring->time = now;
	ring->calls++;
	kt_ring_commit(ring, size);
	++*direct->open;
	kt_direct_push(cpu->shadow, fregs, label, direct->purpose);
	return true;
}

static __always_inline bool kt_direct_tally(struct kt_cpu *cpu, u32 label,
					    struct ftrace_regs *fregs)
{
	const struct kt_rule *rule = cpu->direct.rule;
	struct kt_note *note = kt_note_push(cpu->shadow->desk, rule, sizeof(struct ktrail_key));
	struct ktrail_key *key;

	if (unlikely(!note))
		return false;
	note->flags = 0;
	key = (void *)note->words;
	*key = (struct ktrail_key){ .label = label };
	if (rule->by)
		key->stack = kt_arch_unwind(cpu->direct.stacks, cpu->shadow, fregs, false);
	kt_direct_push(cpu->shadow, fregs, label, cpu->direct.purpose);
	note->start = sched_clock();
	return true;
}

static __always_inline bool kt_direct_enter(struct kt_cpu *cpu, unsigned long ip,
					    struct ftrace_regs *fregs)
{
	const struct kt_hook *hook;

	if (unlikely(cpu->direct.task != current || !in_task() ||
		     !kt_arch_on_task_stack(kt_arch_return_slot(fregs)) ||
		     atomic_read(&current->tracing_graph_pause) ||
		     cpu->shadow->depth == KTRAIL_MAX_DEPTH))
		return false;
	hook = kt_hooks_find(ip);
	if (unlikely((hook->nature & cpu->direct.nature_mask) != cpu->direct.nature))
		return false;
	if (cpu->direct.open)
		return kt_direct_record(cpu, hook->label, fregs);
	return kt_direct_tally(cpu, hook->label, fregs);
}

static __always_inline bool kt_direct_return(struct kt_direct *direct)
{
	const u64 now = sched_clock();
	struct kt_ring *ring = direct->ring;
	struct ktrail_record *record = (struct ktrail_record *)(ring->base + ring->head);

	if (unlikely(ring->head + sizeof(*record) > ring->limit || now - ring->time > U32_MAX))
		return false;
	record->delta = now - ring->time;
	record->head = KTRAIL_HEAD(KTRAIL_TYPE_RETURN, KTRAIL_CONTEXT_TASK, --*direct->open, 0);
	ring->time = now;
	kt_ring_commit(ring, sizeof(*record));
	return true;
}

static __always_inline bool kt_direct_add(struct kt_direct *direct, struct kt_desk *desk)
{
	struct kt_note *note = kt_note_top(desk);
	u64 duration;

	if (unlikely(note->serial != direct->rule->serial))
		return false;
	duration = kt_tally_duration(note, sched_clock());
	((struct ktrail_key *)note->words)->step = kt_table_step(duration);
	kt_table_add(&direct->ring->table, note->words, sizeof(struct ktrail_key) / sizeof(u64),
		     duration);
	kt_note_pop(desk);
	return true;
}

static __always_inline bool kt_direct_leave(struct kt_cpu *cpu, unsigned long *slot)
{
	struct kt_shadow *shadow = cpu->shadow;
	const struct kt_frame *top;

	if (unlikely(cpu->direct.task != current || !shadow->depth))
		return false;
	top = &shadow->frames[shadow->depth - 1];
	if (unlikely(top->slot != slot || top->ret == KT_TRAMPOLINE ||
		     READ_ONCE(top->purpose) != cpu->direct.purpose))
		return false;
	if (unlikely(cpu->direct.open ? !kt_direct_return(&cpu->direct) :
					!kt_direct_add(&cpu->direct, shadow->desk)))
		return false;
	*slot = top->ret;
	barrier(); /* as in kt_direct_push() */
	shadow->depth--;
	return true;
}

#endif
