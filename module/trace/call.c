// SPDX-License-Identifier: GPL-2.0
/*
 * The hot path. It takes no lock and allocates nothing. fast_path.h has its shortcuts.
 *
 * A call that any session records gets a frame on the task's shadow stack and returns through the
 * trampoline. That return always pops the frame, whatever has become of the sessions.
 */
#include <asm/syscall.h>
#include <asm/unistd.h>

#include "arch.h"
#include "core/cpu.h"
#include "core/ring.h"
#include "core/rule.h"
#include "core/shadow.h"
#include "trace/call.h"
#include "trace/fast_data.h"
#include "trace/fast_path.h"
#include "trace/handler.h"
#include "trace/hooks.h"
#include "trace/offcpu.h"
#include "trace/slow_path.h"
#include "trace/source.h"

/* Counts a call that cannot be recorded, once for each session that wanted it. */
static noinline void miss(struct kt_cpu *cpu, struct kt_shadow *shadow, u32 rules,
			  enum ktrail_loss cause)
{
	struct kt_rule *rule;
	u32 left, seen = 0;

	kt_for_each_rule(rule, rules, left) {
		if (rule->handlers)
			kt_handler_miss(rule);
		if (!(rule->session_bit & ~seen) || kt_rule_spent(rule))
			continue;
		seen |= rule->session_bit;
		kt_ring_drop(cpu->rings[rule->session], shadow, cause);
	}
}

/* Either ktrail itself made this call, which is no loss, or an NMI interrupted ktrail. */
static void count_nested(struct kt_cpu *cpu, unsigned long ip)
{
	const struct kt_hook *hook;
	u32 rules;

	if (!((preempt_count() ^ cpu->busy) & NMI_MASK) || !cpu_online(raw_smp_processor_id()))
		return;
	smp_mb(); /* as in kt_cpu_enter(), which what we interrupted may not have got to */
	hook = kt_hooks_find(ip);
	rules = hook->rules & kt_rule_select_interrupts();
	if (cpu->task == current)
		rules |= cpu->wants[KTRAIL_CONTEXT_NMI].callees & hook->callees & kt_rule_live();
	miss(cpu, NULL, rules, KTRAIL_LOSS_RECURSION);
}

static enum ktrail_context context_of(const struct kt_cpu *cpu, unsigned long *slot)
{
	const u8 irq_boundaries = cpu->shadow ? cpu->shadow->irq_boundaries : 0;

	/* The last calls of a task that is leaving are made on the next one's stack. */
	if (likely(in_task() && !irq_boundaries &&
		   (kt_arch_on_task_stack(slot) || cpu->leaving == current)))
		return KTRAIL_CONTEXT_TASK;
	return irq_boundaries >= KT_IRQ_BOUNDARY_IN_SOFTIRQ && !in_nmi() ? KTRAIL_CONTEXT_HARDIRQ :
									   kt_interrupt_context();
}

/* Gives the current task a shadow stack with room for a frame, or counts the miss. */
static noinline struct kt_shadow *find_room(struct kt_cpu *cpu, u32 rules)
{
	if (!cpu->shadow) {
		cpu->shadow = kt_shadow_claim();
		/* The scheduler has already announced that the task is leaving. */
		if (cpu->shadow && cpu->leaving == current)
			kt_offcpu_begin(cpu->shadow, false);
	}
	if (!cpu->shadow) {
		miss(cpu, NULL, rules, KTRAIL_LOSS_POOL);
		return NULL;
	}
	if (cpu->shadow->depth == KTRAIL_MAX_DEPTH) {
		miss(cpu, cpu->shadow, rules, KTRAIL_LOSS_DEPTH);
		return NULL;
	}
	kt_cpu_name_task(cpu);
	kt_cpu_refresh(cpu);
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

struct kt_shadow *kt_call_shadow(struct kt_cpu *cpu, u32 rules)
{
	if (cpu->task != current)
		kt_cpu_load_task(cpu);
	return shadow_with_room(cpu, rules);
}

/* A session records a call once, for the first of its rules that takes it. An instant is over. */
static void record(struct kt_entry *entry, struct ftrace_regs *fregs, u32 rules, u8 irq_boundary)
{
	struct kt_cpu *cpu = entry->cpu;
	struct kt_shadow *shadow = shadow_with_room(cpu, rules);
	u32 left, seen = 0;
	struct kt_frame frame;
	struct kt_rule *rule;

	if (unlikely(!shadow))
		return;
	cpu->slow_calls++;
	kt_for_each_rule(rule, rules, left) {
		if (!(seen & rule->session_bit) && rule->kind->on_entry(entry, rule))
			seen |= rule->session_bit;
	}
	if (!entry->sessions && !entry->data_count && !irq_boundary)
		return;
	frame = (struct kt_frame){ .sessions = entry->sessions,
				   .context = entry->source.origin.context,
				   .data_count = entry->data_count,
				   .irq_boundary = irq_boundary };
	if (!fregs) {
		kt_slow_leave(cpu, &frame, &entry->source);
		return;
	}
	kt_fast_push(shadow, fregs, entry->hook->label, frame.info);
	if (irq_boundary) {
		shadow->irq_boundaries += irq_boundary;
		kt_cpu_refresh(cpu);
	}
}

/* rmmod cannot wait for its own return, and only the standing session lets rmmod get that far. */
static u32 unloading_rules(const struct kt_hook *hook)
{
	if (hook->role != KT_ROLE_UNLOAD ||
	    syscall_get_nr(current, task_pt_regs(current)) != __NR_delete_module)
		return 0;
	return kt_rules_standing;
}

/* Across suspend and hibernation, calls and returns do not pair up. */
static bool is_paused(const void *on_stack)
{
	return atomic_read(&current->tracing_graph_pause) || READ_ONCE(kt_rules_paused) ||
	       kt_arch_on_startup_stack(on_stack);
}

/* What a function's role adds to the task's count of irq boundaries. */
static u8 irq_boundary_of(const struct kt_hook *hook)
{
	if (hook->role != KT_ROLE_INTERRUPT || in_nmi())
		return 0;
	return in_serving_softirq() ? KT_IRQ_BOUNDARY_IN_SOFTIRQ : 1;
}

/* Under CONFIG_DEBUG_PREEMPT, x86's rescheduling interrupt makes this call before it is counted. */
static bool begins_interrupt(const struct kt_hook *hook, struct ftrace_regs *fregs)
{
	return hook->role == KT_ROLE_PREEMPT_COUNT && fregs &&
	       (u32)kt_arch_register(fregs, 0) == HARDIRQ_OFFSET;
}

static noinline void offer_to_observers(struct kt_entry *entry, u32 observers)
{
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, observers, left) {
		if (rule->kind->takes && rule->kind->takes(entry, rule))
			entry->taken |= rule->bit;
	}
}

static noinline void tell_observers(struct kt_entry *entry, u32 observers)
{
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, observers, left) {
		if (rule->kind->on_observed)
			rule->kind->on_observed(entry, rule);
	}
}

/* The rules that want the call as a target or an exclusion. Followed work needs no matching name. */
static u32 choose_rules(const struct kt_cpu *cpu, const struct kt_hook *hook,
			enum ktrail_context context)
{
	const u32 rules = (hook->rules | hook->excluded) & cpu->wants[context].targets;
	u32 recheck = cpu->choice.recheck;

	if (!(rules & recheck))
		return rules;
	if (cpu->shadow)
		recheck &= ~atomic_read(&cpu->shadow->working[context]);
	return kt_rule_recheck(rules, recheck);
}

/* It has either @fregs or an @instant. */
static __always_inline void enter_hook(struct kt_cpu *cpu, const struct kt_hook *hook,
				       enum ktrail_context context, struct ftrace_regs *fregs,
				       const struct kt_source *instant, unsigned long irq_flags)
{
	const u32 observers = READ_ONCE(hook->observers) & cpu->choice.observers;
	const u8 irq_boundary = irq_boundary_of(hook);
	u32 rules, targets, paused;
	struct kt_entry entry;

	if (irq_boundary || begins_interrupt(hook, fregs))
		context = KTRAIL_CONTEXT_HARDIRQ;
	else if (hook->role == KT_ROLE_SOFTIRQ && context == KTRAIL_CONTEXT_HARDIRQ &&
		 !in_hardirq())
		context = KTRAIL_CONTEXT_SOFTIRQ;
	rules = choose_rules(cpu, hook, context);
	targets = hook->rules & (rules | cpu->wants[context].callees);
	rules |= cpu->wants[context].callees & hook->callees;
	if (!(rules | observers | irq_boundary))
		return;
	if (unlikely(is_paused(instant ?: (const void *)fregs))) {
		miss(cpu, cpu->shadow, rules & ~hook->excluded, KTRAIL_LOSS_PAUSED);
		return;
	}
	paused = rules & unloading_rules(hook);
	if (paused)
		miss(cpu, cpu->shadow, paused & ~hook->excluded, KTRAIL_LOSS_PAUSED);
	entry = (struct kt_entry){
		.cpu = cpu,
		.hook = hook,
		.targets = targets,
		.source = instant ? *instant : kt_source_at_entry(fregs, context, irq_flags),
	};
	entry.source.origin.context = context;
	if (observers)
		offer_to_observers(&entry, observers);
	rules = (rules & ~paused) | entry.taken;
	if (rules || irq_boundary)
		record(&entry, fregs, rules, irq_boundary);
	if (observers)
		tell_observers(&entry, observers);
}

static __always_inline void enter(struct kt_cpu *cpu, unsigned long ip, struct ftrace_regs *fregs,
				  const struct kt_source *instant, unsigned long irq_flags)
{
	enum ktrail_context context;

	if (unlikely(cpu->task != current) && !kt_cpu_load_task_if_wanted(cpu))
		return;
	context = context_of(cpu, instant ? instant->origin.slot : kt_arch_return_slot(fregs));
	/* Before the hooks are touched: kt_cpu_sync() does not wait for a CPU that is offline. */
	if (!(cpu->wants[context].any | cpu->wants[KTRAIL_CONTEXT_TASK].any) &&
	    !cpu->choice.observers)
		return;
	enter_hook(cpu, kt_hooks_find(ip), context, fregs, instant, irq_flags);
}

static noinline void enter_nested(unsigned long ip, struct kt_cpu *cpu, unsigned long irq_flags)
{
	count_nested(cpu, ip);
	local_irq_restore(irq_flags);
}

/* False if the call concerns more than one rule, or its kind's shortcut does not take it. */
static __always_inline bool take_shortcut(struct kt_cpu *cpu, unsigned long ip,
					  struct kt_source *source)
{
	const struct kt_hook *hook;
	struct kt_rule *rule;
	u32 bit;

	if (cpu->task != current || !cpu->choice.shortcuts)
		return false;
	hook = kt_hooks_find(ip);
	bit = hook->callees | READ_ONCE(hook->observers);
	if (bit & (bit - 1) || !(bit & cpu->choice.shortcuts) || hook->role)
		return false;
	rule = kt_rules[__ffs(bit)];
	source->origin.context = context_of(cpu, source->origin.slot);
	return rule->kind->shortcut(cpu, rule, hook, source);
}

static noinline bool enter_by_shortcut(struct kt_cpu *cpu, unsigned long ip,
				       struct ftrace_regs *fregs)
{
	struct kt_source source = kt_source_at_entry(fregs, KTRAIL_CONTEXT_TASK, 0);

	source.at_syscall = false;
	return take_shortcut(cpu, ip, &source);
}

/* This and the next three end the section, so that each can jump to the one before when it fails. */
static noinline void enter_slow(unsigned long ip, struct ftrace_regs *fregs, struct kt_cpu *cpu,
				unsigned long irq_flags)
{
	kt_cpu_occupy(cpu);
	if (!kt_call_is_dismissed(ip) &&
	    !(cpu->choice.shortcuts && enter_by_shortcut(cpu, ip, fregs)))
		enter(cpu, ip, fregs, NULL, irq_flags);
	kt_cpu_exit(cpu, irq_flags);
}

static noinline void enter_fast(unsigned long ip, struct ftrace_regs *fregs, struct kt_cpu *cpu,
				unsigned long irq_flags)
{
	bool done;
	u32 label;

	if (!kt_fast_match(cpu, ip, kt_arch_return_slot(fregs), &label))
		done = false;
	else if (cpu->fast.mode == KT_FAST_RECORD)
		done = kt_fast_record(cpu, label, fregs, 0, false);
	else if (cpu->fast.mode == KT_FAST_VALUES)
		done = kt_fast_begin_values(cpu, label, fregs, irq_flags);
	else if (cpu->fast.mode == KT_FAST_SUM)
		done = kt_fast_begin_sum(cpu, label, fregs);
	else
		done = kt_fast_begin_pending(cpu, label, fregs, false);
	if (unlikely(!done))
		return enter_slow(ip, fregs, cpu, irq_flags);
	kt_cpu_exit(cpu, irq_flags);
}

static __always_inline void enter_plain(unsigned long ip, struct ftrace_regs *fregs,
					struct kt_cpu *cpu, unsigned long irq_flags)
{
	u32 label;

	if (unlikely(!kt_fast_match(cpu, ip, kt_arch_return_slot(fregs), &label) ||
		     !kt_fast_record(cpu, label, fregs, 0, true)))
		return enter_fast(ip, fregs, cpu, irq_flags);
	kt_cpu_exit(cpu, irq_flags);
}

static __always_inline void enter_plain_pending(unsigned long ip, struct ftrace_regs *fregs,
						struct kt_cpu *cpu, unsigned long irq_flags)
{
	u32 label;

	if (unlikely(!kt_fast_match(cpu, ip, kt_arch_return_slot(fregs), &label) ||
		     !kt_fast_begin_pending(cpu, label, fregs, true)))
		return enter_fast(ip, fregs, cpu, irq_flags);
	kt_cpu_exit(cpu, irq_flags);
}

asmlinkage __visible void kt_call_enter(unsigned long ip, struct ftrace_regs *fregs)
{
	unsigned long flags;
	struct kt_cpu *cpu;

	local_irq_save(flags);
	cpu = raw_cpu_ptr(&kt_cpus);
	if (unlikely(cpu->busy))
		return enter_nested(ip, cpu, flags);
	kt_cpu_occupy_as_task(cpu);
	if (cpu->fast.plain_entry == KT_FAST_RECORD)
		enter_plain(ip, fregs, cpu, flags);
	else if (cpu->fast.plain_entry == KT_FAST_PENDING)
		enter_plain_pending(ip, fregs, cpu, flags);
	else
		enter_fast(ip, fregs, cpu, flags);
}

void kt_call_from_ftrace(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			 struct ftrace_regs *fregs)
{
	if (!kt_call_is_dismissed(ip))
		kt_call_enter(ip, fregs);
}

/* This ends the section too. */
static noinline __attribute__((__nonnull__)) void enter_instant(struct kt_cpu *cpu,
								unsigned long site,
								struct kt_source *source,
								unsigned long irq_flags)
{
	u32 label;

	if (!kt_fast_match(cpu, site, source->origin.slot, &label) ||
	    !kt_fast_instant(cpu, label, source, false)) {
		kt_cpu_occupy(cpu);
		enter(cpu, site, NULL, source, 0);
	}
	kt_cpu_exit(cpu, irq_flags);
}

static noinline void enter_instant_by_shortcut(struct kt_cpu *cpu, unsigned long site,
					       struct kt_source *source, unsigned long irq_flags)
{
	kt_cpu_occupy(cpu);
	if (!take_shortcut(cpu, site, source))
		return enter_instant(cpu, site, source, irq_flags);
	kt_cpu_exit(cpu, irq_flags);
}

static noinline void enter_plain_instant(struct kt_cpu *cpu, unsigned long site,
					 struct kt_source *source, unsigned long irq_flags)
{
	u32 label;

	if (unlikely(!kt_fast_match(cpu, site, source->origin.slot, &label) ||
		     !kt_fast_instant(cpu, label, source, true)))
		return enter_instant(cpu, site, source, irq_flags);
	kt_cpu_exit(cpu, irq_flags);
}

void kt_call_instant(unsigned long site, struct kt_source *source)
{
	unsigned long flags;
	struct kt_cpu *cpu;

	local_irq_save(flags);
	cpu = raw_cpu_ptr(&kt_cpus);
	if (unlikely(cpu->busy))
		return enter_nested(site, cpu, flags);
	kt_cpu_occupy_as_task(cpu);
	if (cpu->choice.shortcuts)
		enter_instant_by_shortcut(cpu, site, source, flags);
	else
		enter_plain_instant(cpu, site, source, flags);
}

static enum ktrail_context trapped_context(const struct kt_cpu *cpu)
{
	const u32 count = kt_arch_trapped_count();

	if (count & NMI_MASK)
		return KTRAIL_CONTEXT_NMI;
	if (count & HARDIRQ_MASK)
		return KTRAIL_CONTEXT_HARDIRQ;
	if (in_serving_softirq())
		return KTRAIL_CONTEXT_SOFTIRQ;
	return cpu->shadow && cpu->shadow->irq_boundaries ? KTRAIL_CONTEXT_HARDIRQ :
							    KTRAIL_CONTEXT_TASK;
}

/* A CPU that is busy has trapped in something that ktrail called. */
void kt_call_trap(const struct kt_hook *hook, struct kt_source *source)
{
	unsigned long flags;
	const u32 was = kt_cpu_enter_nested(&flags);
	struct kt_cpu *cpu = raw_cpu_ptr(&kt_cpus);

	if (!was && (cpu->task == current || kt_cpu_load_task_if_wanted(cpu)))
		enter_hook(cpu, hook, trapped_context(cpu), NULL, source, 0);
	else if (was && (kt_arch_trapped_count() ^ was) & NMI_MASK)
		miss(cpu, NULL, hook->rules & kt_rule_select_interrupts(), KTRAIL_LOSS_RECURSION);
	kt_cpu_exit_nested(was, flags);
}

static void pop(struct kt_cpu *cpu, struct kt_shadow *shadow, unsigned long *slot)
{
	const struct kt_frame *frame = &shadow->frames[shadow->depth - 1];
	const struct kt_source source = kt_source_at_return(slot, frame->context);

	kt_fast_pop(shadow, frame, slot);
	kt_slow_leave(cpu, frame, &source);
	if (frame->irq_boundary) {
		shadow->irq_boundaries -= frame->irq_boundary;
		kt_cpu_refresh(cpu);
	}
}

/*
 * Pops the slot's frame, and with it those that a tail call stacked on the same slot and those above
 * it that the task left without returning. There are none at all if they were restored.
 */
static void leave(struct kt_cpu *cpu, unsigned long *slot)
{
	struct kt_shadow *shadow;

	if (unlikely(cpu->task != current))
		kt_cpu_load_task(cpu);
	shadow = cpu->shadow;
	while (shadow && kt_shadow_real_return(shadow, slot)) {
		const bool ours = shadow->frames[shadow->depth - 1].slot == slot;

		pop(cpu, shadow, slot);
		if (ours && *slot != KT_TRAMPOLINE)
			break;
	}
	if (shadow && shadow->pins && !shadow->depth)
		kt_shadow_pin(shadow, false);
	/* Only corrupt memory leads here, and then there is no address to return to. */
	if (unlikely(*slot == KT_TRAMPOLINE))
		panic("ktrail: a return address is missing from its shadow stack\n");
}

/* These end the section as their counterparts at the entry do. */
static noinline void leave_slow(unsigned long *slot, struct kt_cpu *cpu, unsigned long irq_flags)
{
	kt_cpu_occupy(cpu);
	leave(cpu, slot);
	kt_cpu_exit(cpu, irq_flags);
}

static noinline void leave_fast(unsigned long *slot, struct kt_cpu *cpu, unsigned long irq_flags,
				const struct kt_frame *top)
{
	bool done;

	if (cpu->fast.mode == KT_FAST_RECORD)
		done = kt_fast_record_return(cpu, kt_clock(), 0, 0);
	else if (cpu->fast.mode == KT_FAST_VALUES)
		done = kt_fast_end_values(cpu, slot);
	else if (cpu->fast.mode == KT_FAST_SUM)
		done = kt_fast_end_sum(&cpu->fast, &cpu->shadow->data_stack);
	else if (cpu->fast.decides && !(cpu->fast.data_flags & KT_CALL_ROOT))
		done = kt_fast_end_callee(cpu, slot, top->ret);
	else
		done = kt_fast_end_pending(&cpu->fast, &cpu->shadow->data_stack, slot, false);
	if (unlikely(!done))
		return leave_slow(slot, cpu, irq_flags);
	kt_fast_pop(cpu->shadow, top, slot);
	kt_cpu_exit(cpu, irq_flags);
}

/* The call was entered when the CPU was not busy, so it is not busy now. */
asmlinkage __visible void kt_call_leave(unsigned long *slot)
{
	const struct kt_frame *top;
	unsigned long flags;
	struct kt_cpu *cpu;
	bool done;

	local_irq_save(flags);
	cpu = raw_cpu_ptr(&kt_cpus);
	kt_cpu_occupy_as_task(cpu);
	if (unlikely(!kt_fast_match_return(cpu, slot, &top)))
		return leave_slow(slot, cpu, flags);
	if (cpu->fast.plain_return == KT_FAST_RECORD)
		done = kt_fast_record_return(cpu, kt_clock_cheapest(), 0, 0);
	else
		done = cpu->fast.plain_return == KT_FAST_PENDING &&
		       kt_fast_end_pending(&cpu->fast, &cpu->shadow->data_stack, slot, true);
	if (!done)
		return leave_fast(slot, cpu, flags, top);
	kt_fast_pop(cpu->shadow, top, slot);
	kt_cpu_exit(cpu, flags);
}
