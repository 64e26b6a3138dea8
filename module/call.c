// SPDX-License-Identifier: GPL-2.0
/*
 * The hot path. It takes no lock and allocates nothing, and all that is rare is out of line.
 *
 * A call that any session records gets a frame on the task's shadow stack and returns through the
 * trampoline. That return always pops the frame, whatever has become of the sessions.
 */
#include <asm/syscall.h>
#include <asm/unistd.h>

#include "arch.h"
#include "call.h"
#include "cpu.h"
#include "hooks.h"
#include "ring.h"
#include "rule.h"
#include "session.h"
#include "shadow.h"
#include "stack.h"

/* Counts a call that cannot be recorded, once for each session that wanted it. */
static noinline void miss(struct kt_cpu *cpu, struct kt_shadow *shadow, u32 rules,
			  enum ktrail_loss cause)
{
	struct kt_rule *rule;
	u32 left, seen = 0;

	kt_for_each_rule(rule, rules, left) {
		if (seen & BIT(rule->session) || kt_rule_spent(rule))
			continue;
		seen |= BIT(rule->session);
		kt_ring_drop(cpu->rings[rule->session], shadow, cause);
	}
}

/* Either ktrail itself made this call, which is no loss, or an NMI interrupted ktrail. */
static noinline void enter_nested(struct kt_cpu *cpu, unsigned long ip)
{
	if (!((preempt_count() ^ cpu->busy) & NMI_MASK) || !cpu_online(raw_smp_processor_id()))
		return;
	miss(cpu, NULL, kt_hooks_find(ip)->rules & kt_rule_select_interrupts(),
	     KTRAIL_LOSS_RECURSION);
}

/* The context of anything but a plain task on its own stack. */
static noinline enum ktrail_context unusual_context(void)
{
	if (in_nmi())
		return KTRAIL_CONTEXT_NMI;
	return in_serving_softirq() && !in_hardirq() ? KTRAIL_CONTEXT_SOFTIRQ :
						       KTRAIL_CONTEXT_HARDIRQ;
}

static __always_inline enum ktrail_context context_of(const struct kt_cpu *cpu, unsigned long *slot)
{
	if (likely(in_task() && kt_arch_on_task_stack(slot) && !cpu->edges))
		return KTRAIL_CONTEXT_TASK;
	return unusual_context();
}

/* Gives the current task a shadow stack with room for a frame, or counts the miss. */
static noinline struct kt_shadow *find_room(struct kt_cpu *cpu, u32 rules)
{
	if (!cpu->shadow)
		cpu->shadow = kt_shadow_claim();
	if (!cpu->shadow) {
		miss(cpu, NULL, rules, KTRAIL_LOSS_POOL);
		return NULL;
	}
	if (cpu->shadow->depth == KTRAIL_MAX_DEPTH) {
		miss(cpu, cpu->shadow, rules, KTRAIL_LOSS_DEPTH);
		return NULL;
	}
	kt_cpu_introduce(cpu);
	return cpu->shadow;
}

static __always_inline struct kt_shadow *shadow_with_room(struct kt_cpu *cpu, u32 rules)
{
	struct kt_shadow *shadow = cpu->shadow;

	if (unlikely(!shadow ||
		     (shadow->depth ? shadow->depth == KTRAIL_MAX_DEPTH : kt_cpu_renamed(cpu))))
		return find_room(cpu, rules);
	return shadow;
}

static __always_inline bool record_entry(struct kt_cpu *cpu, struct kt_shadow *shadow,
					 struct kt_rule *rule, u32 label,
					 enum ktrail_context context, struct ftrace_regs *fregs)
{
	struct kt_ring *ring = cpu->rings[rule->session];
	u8 *open = &shadow->open[rule->session][context];
	u32 head = KTRAIL_HEAD(KTRAIL_TYPE_ENTRY, context, *open, label);
	u32 size = sizeof(struct ktrail_record), stack = 0;
	struct ktrail_record *record;

	if (unlikely(rule->limited) && !*open && !kt_rule_take(rule))
		return false;
	/* Before the clock is read, so that it does not count as the call's time. */
	if (*open < rule->stack_depths) {
		stack = kt_arch_unwind(shadow, fregs, context != KTRAIL_CONTEXT_TASK);
		head += KTRAIL_TYPE_ENTRY_STACK - KTRAIL_TYPE_ENTRY;
		size += sizeof(stack);
	}
	if (unlikely(!kt_ring_reserve(ring, shadow, size, sched_clock(), &record))) {
		if (rule->limited && !*open)
			kt_rule_give_back(rule);
		kt_ring_drop(ring, shadow, KTRAIL_LOSS_RING);
		return false;
	}
	record->head = head;
	/* Without a stack this lands in the room that every block keeps for its last record. */
	*(u32 *)(record + 1) = stack;
	if (unlikely(stack & KTRAIL_STACK_CUT))
		kt_ring_count(ring, KTRAIL_LOSS_STACK);
	ring->calls++;
	kt_ring_commit(ring, size);
	++*open;
	return true;
}

static __always_inline void record(struct kt_cpu *cpu, const struct kt_hook *hook, u32 rules,
				   enum ktrail_context context, struct ftrace_regs *fregs,
				   bool edge)
{
	struct kt_shadow *shadow = shadow_with_room(cpu, rules);
	unsigned long *slot = kt_arch_return_slot(fregs);
	u32 left, sessions = 0;
	struct kt_frame *frame;
	struct kt_rule *rule;

	if (unlikely(!shadow))
		return;
	kt_for_each_rule(rule, rules, left) {
		if (!(sessions & rule->session_bit) &&
		    record_entry(cpu, shadow, rule, hook->label, context, fregs))
			sessions |= rule->session_bit;
	}
	if (unlikely(!sessions && !edge))
		return;
	frame = &shadow->frames[shadow->depth++];
	frame->slot = slot;
	frame->ret = *slot;
	frame->sessions = sessions;
	frame->context = context;
	frame->edge = edge;
	*slot = KT_TRAMPOLINE;
	if (edge)
		cpu->edges++;
}

/* rmmod cannot wait for its own return, and only the standing session lets rmmod get that far. */
static u32 unloading_rules(const struct kt_hook *hook)
{
	if (hook->role != KT_ROLE_UNLOAD ||
	    syscall_get_nr(current, task_pt_regs(current)) != __NR_delete_module)
		return 0;
	return kt_rules_standing;
}

/* For calls that need more thought than the cached set of rules. */
static noinline void enter_carefully(struct kt_cpu *cpu, const struct kt_hook *hook,
				     enum ktrail_context context, struct ftrace_regs *fregs)
{
	const bool edge = hook->role == KT_ROLE_INTERRUPT && context == KTRAIL_CONTEXT_TASK;
	u32 rules, paused;

	if (edge)
		context = KTRAIL_CONTEXT_HARDIRQ;
	rules = kt_rule_recheck(hook->rules & cpu->rules[context], cpu->recheck);
	/* Across suspend and hibernation, calls and returns do not pair up. */
	if (atomic_read(&current->tracing_graph_pause) || READ_ONCE(kt_rules_paused) ||
	    kt_arch_on_startup_stack(fregs))
		paused = rules;
	else
		paused = rules & unloading_rules(hook);
	if (paused)
		miss(cpu, cpu->shadow, paused, KTRAIL_LOSS_PAUSED);
	if (paused ? rules != paused : rules || edge)
		record(cpu, hook, rules & ~paused, context, fregs, edge);
}

static __always_inline void enter(struct kt_cpu *cpu, unsigned long ip, struct ftrace_regs *fregs)
{
	enum ktrail_context context;
	const struct kt_hook *hook;
	u32 rules;

	if (unlikely(cpu->task != current))
		kt_cpu_adopt(cpu);
	context = context_of(cpu, kt_arch_return_slot(fregs));
	/* Before the hooks are touched: kt_cpu_sync() does not wait for a CPU that is offline. */
	if (!cpu->rules[context])
		return;
	hook = kt_hooks_find(ip);
	rules = hook->rules & cpu->rules[context];
	if (unlikely(context | hook->role | (rules & cpu->recheck) |
		     atomic_read(&current->tracing_graph_pause)))
		enter_carefully(cpu, hook, context, fregs);
	else if (rules)
		record(cpu, hook, rules, KTRAIL_CONTEXT_TASK, fregs, false);
}

static noinline void enter_guarded(unsigned long ip, struct ftrace_regs *fregs)
{
	unsigned long flags;
	struct kt_cpu *cpu;

	local_irq_save(flags);
	cpu = raw_cpu_ptr(&kt_cpus);
	if (unlikely(cpu->busy)) {
		enter_nested(cpu, ip);
		local_irq_restore(flags);
		return;
	}
	kt_cpu_occupy(cpu);
	enter(cpu, ip, fregs);
	kt_cpu_exit(cpu, flags);
}

void kt_call_enter(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		   struct ftrace_regs *fregs)
{
	/* Needs no protection: whichever CPU this reads, it names us only if that was right. */
	if (raw_cpu_read(kt_cpus.bystander) != current)
		enter_guarded(ip, fregs);
}

static __always_inline void record_return(struct kt_cpu *cpu, struct kt_shadow *shadow,
					  const struct kt_frame *frame)
{
	u32 left;

	for (left = READ_ONCE(frame->sessions); left; left &= left - 1) {
		const unsigned int session = __ffs(left);
		struct kt_ring *ring = READ_ONCE(cpu->rings[session]);
		struct ktrail_record *record;
		u32 depth;

		if (unlikely(!ring))
			continue;
		depth = --shadow->open[session][frame->context];
		if (unlikely(!kt_ring_reserve(ring, shadow, sizeof(*record), sched_clock(),
					      &record))) {
			kt_ring_drop(ring, shadow, KTRAIL_LOSS_RETURN);
			continue;
		}
		record->head = KTRAIL_HEAD(KTRAIL_TYPE_RETURN, frame->context, depth, 0);
		kt_ring_commit(ring, sizeof(*record));
	}
}

static __always_inline void pop(struct kt_cpu *cpu, struct kt_shadow *shadow, unsigned long *slot)
{
	const struct kt_frame *frame = &shadow->frames[--shadow->depth];

	*slot = frame->ret;
	record_return(cpu, shadow, frame);
	cpu->edges -= frame->edge;
}

/*
 * For anything but a plain return from the top frame: the frames that a tail call stacked on one
 * slot, those above it that the task left without returning, or none at all if they were restored.
 */
static noinline void leave_carefully(struct kt_cpu *cpu, unsigned long *slot)
{
	struct kt_shadow *shadow = cpu->shadow;

	while (shadow && kt_shadow_real_return(shadow, slot)) {
		const bool ours = shadow->frames[shadow->depth - 1].slot == slot;

		pop(cpu, shadow, slot);
		if (ours && *slot != KT_TRAMPOLINE)
			break;
	}
	if (shadow && shadow->pins)
		kt_shadow_update_pin(shadow);
	/* Only corrupt memory leads here, and then there is no address to return to. */
	if (unlikely(*slot == KT_TRAMPOLINE))
		panic("ktrail: a return address is missing from its shadow stack\n");
}

/* The call was entered when the CPU was not busy, so it is not busy now. */
asmlinkage __visible void kt_call_leave(unsigned long *slot)
{
	unsigned long flags;
	struct kt_cpu *cpu = kt_cpu_enter(&flags);
	struct kt_shadow *shadow;
	struct kt_frame *top;

	if (unlikely(cpu->task != current))
		kt_cpu_adopt(cpu);
	shadow = cpu->shadow;
	top = likely(shadow && shadow->depth) ? &shadow->frames[shadow->depth - 1] : NULL;
	if (likely(top && top->slot == slot && top->ret != KT_TRAMPOLINE && !shadow->pins))
		pop(cpu, shadow, slot);
	else
		leave_carefully(cpu, slot);
	kt_cpu_exit(cpu, flags);
}
