// SPDX-License-Identifier: GPL-2.0
/* Follows the scheduler's switches, forks and execs, which every session needs. */
#include <linux/binfmts.h>
#include <linux/mm.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>

#include "core/cpu.h"
#include "core/pool.h"
#include "core/rule.h"
#include "core/shadow.h"
#include "core/task_filter.h"
#include "trace/offcpu.h"
#include "trace/restore.h"
#include "trace/sched.h"
#include "trace/source.h"
#include "trace/tracepoints.h"

/*
 * A dead task still makes a few calls on its way off the CPU, and the one that brought us here
 * may be hooked. Its task_struct can be reused soon after. So its shadow leaves the pool's index
 * now, stays with the CPU, and is released once another task runs there.
 */
static void retire_dead_task(struct kt_cpu *cpu)
{
	if (cpu->task != current)
		kt_cpu_load_task(cpu);
	if (cpu->shadow) {
		kt_offcpu_exit(cpu, cpu->shadow);
		if (atomic_read(&cpu->shadow->backlogs)) {
			kt_offcpu_orphan(cpu->shadow);
		} else {
			kt_pool_disown(cpu->shadow);
			cpu->dying = cpu->shadow;
		}
	}
	cpu->choice = (struct kt_choice){};
	kt_cpu_refresh(cpu);
}

static void switch_out(struct kt_cpu *cpu, bool dead, bool blocked)
{
	struct kt_shadow *shadow = cpu->task == current ? cpu->shadow : kt_shadow_find(current);

	kt_cpu_release_dying(cpu);
	if (unlikely(dead)) {
		retire_dead_task(cpu);
	} else if (kt_cpu_unload_shadow(cpu, shadow)) {
		if (blocked || shadow->pins)
			kt_shadow_pin(shadow, !kt_arch_can_restore(shadow));
		kt_offcpu_begin(shadow, blocked);
	}
}

static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next KT_PREV_STATE)
{
	const unsigned int was = kt_prev_state(prev);
	const unsigned int state = preempt && was != TASK_DEAD ? TASK_RUNNING : was;
	unsigned long flags;
	struct kt_cpu *cpu = kt_cpu_enter(&flags);
	u32 rules = READ_ONCE(kt_rules_scheduled);

	/* No task is ignored while a rule follows something. */
	if (rules && cpu->ignored == current)
		rules &= ~READ_ONCE(kt_rules_observing);
	if (rules) {
		const struct kt_origin origin = KT_HERE();
		struct kt_rule *rule;
		u32 left;

		kt_for_each_rule(rule, rules & kt_rule_live(), left)
			rule->kind->on_switch(cpu, rule, state, next, &origin);
	}
	if (unlikely(state == TASK_DEAD) && kt_rule_any_may_want(prev))
		kt_pool_count_task(-1);
	cpu->leaving = prev;
	cpu->arriving = next;
	if (!READ_ONCE(kt_shadows.unused)) {
		/* The exit tracepoint is too early to let go of a task, and the free one too late. */
		switch_out(cpu, state == TASK_DEAD, state != TASK_RUNNING);
		kt_offcpu_end(cpu, next);
	}
	kt_cpu_exit(cpu, flags);
}

static void on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	unsigned long flags;
	struct kt_cpu *cpu = kt_cpu_enter(&flags);
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, READ_ONCE(kt_rules_known), left)
		kt_task_filter_forked(&rule->filter, parent, child);
	if (kt_rule_any_may_want(child))
		kt_pool_count_task(1);
	kt_cpu_exit(cpu, flags);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_tid, struct linux_binprm *bprm)
{
	unsigned long flags;
	struct kt_cpu *cpu = kt_cpu_enter(&flags);
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, READ_ONCE(kt_rules_known), left)
		kt_task_filter_executed(&rule->filter, task, old_tid);
	kt_for_each_rule(rule, kt_rule_live(), left) {
		if (rule->kind->on_exec)
			rule->kind->on_exec(cpu, rule, old_tid);
	}
	kt_cpu_unload_task(cpu);
	kt_cpu_exit(cpu, flags);
}

static struct kt_tracepoints probes = KT_TRACEPOINTS({ "sched_switch", on_switch },
						     { "sched_process_fork", on_fork },
						     { "sched_process_exec", on_exec });

/* Fails the build where a prototype is not the kernel's. */
static void __maybe_unused check_prototypes(void)
{
	check_trace_callback_type_sched_switch(on_switch);
	check_trace_callback_type_sched_process_fork(on_fork);
	check_trace_callback_type_sched_process_exec(on_exec);
}

int kt_sched_start(void)
{
	unsigned int cpu;

	/* These are from the last switch before the probes stopped. */
	if (!probes.users) {
		for_each_possible_cpu(cpu)
			per_cpu(kt_cpus, cpu).leaving = per_cpu(kt_cpus, cpu).arriving = NULL;
	}
	return kt_tracepoints_get(&probes, 1);
}

void kt_sched_stop(void)
{
	kt_tracepoints_put(&probes, 1);
}
