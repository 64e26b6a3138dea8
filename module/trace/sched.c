// SPDX-License-Identifier: GPL-2.0
/* The scheduler's tracepoints: switches, wake-ups, forks and execs. */
#include <linux/binfmts.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>

#include "core/cpu.h"
#include "core/pool.h"
#include "core/rule.h"
#include "core/shadow.h"
#include "core/task_filter.h"
#include "profile/profile.h"
#include "trace/offcpu.h"
#include "trace/restore.h"
#include "trace/sched.h"
#include "uprobes/uprobe.h"

/* The rules that have memory for each task; changed under kt_lock. */
static u32 watching;

static u32 watchers(void)
{
	return READ_ONCE(watching) & kt_rule_live();
}

static void tell_of_switch(struct kt_cpu *cpu, unsigned int state, struct task_struct *next,
			   const struct kt_origin *origin)
{
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, watchers(), left) {
		void *slot;

		if (kt_rule_has_waits(rule)) {
			kt_wait_switch(cpu, rule, state, next, origin);
		} else if (!rule->profile) {
			kt_user_calls_switch(cpu, rule, state == TASK_DEAD);
		} else if (state == TASK_DEAD && (slot = kt_pool_find(&rule->pool, current->pid))) {
			kt_pool_release(&rule->pool, slot);
		}
	}
}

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
	WRITE_ONCE(cpu->ignored, current);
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

	if (READ_ONCE(watching)) {
		const struct kt_origin origin = KT_HERE();

		tell_of_switch(cpu, state, next, &origin);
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

static void on_waking(void *data, struct task_struct *sleeper)
{
	const struct kt_origin origin = KT_HERE();
	unsigned long flags;
	struct kt_rule *rule;
	struct kt_cpu *cpu;
	u32 left;

	/* Another module's handler may wake a task. */
	if (raw_cpu_read(kt_cpus.busy))
		return;
	cpu = kt_cpu_enter(&flags);
	kt_for_each_rule(rule, watchers(), left) {
		if (kt_rule_has_waits(rule) && rule->profile != KTRAIL_PROFILE_OFFCPU)
			kt_wait_wake(cpu, rule, sleeper, &origin);
	}
	kt_cpu_exit(cpu, flags);
}

/* The run queue's lock is held, so the task cannot get a CPU meanwhile. */
static void on_wakeup(void *data, struct task_struct *sleeper)
{
	unsigned long flags;
	struct kt_rule *rule;
	struct kt_cpu *cpu;
	u32 left;

	if (raw_cpu_read(kt_cpus.busy))
		return;
	cpu = kt_cpu_enter(&flags);
	kt_for_each_rule(rule, watchers(), left) {
		if (kt_rule_has_waits(rule))
			kt_wait_enqueue(rule, sleeper);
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
	kt_for_each_rule(rule, watchers(), left) {
		if (!rule->profile)
			kt_user_calls_exec(cpu, rule, old_tid);
	}
	kt_cpu_unload_task(cpu);
	kt_cpu_exit(cpu, flags);
}

static struct kt_tracepoint basic[] = {
	{ "sched_switch", on_switch },
	{ "sched_process_fork", on_fork },
	{ "sched_process_exec", on_exec },
	{},
};

static struct kt_tracepoint wakers[] = { { "sched_waking", on_waking }, {} };
static struct kt_tracepoint wakeups[] = { { "sched_wakeup", on_wakeup }, {} };

/* Fails the build where a prototype is not the kernel's. */
static void __maybe_unused check_prototypes(void)
{
	check_trace_callback_type_sched_switch(on_switch);
	check_trace_callback_type_sched_process_fork(on_fork);
	check_trace_callback_type_sched_process_exec(on_exec);
	check_trace_callback_type_sched_waking(on_waking);
	check_trace_callback_type_sched_wakeup(on_wakeup);
}

static void attach(struct tracepoint *tracepoint, void *data)
{
	struct kt_tracepoint *probe = data;

	if (!strcmp(tracepoint->name, probe->name) &&
	    !tracepoint_probe_register(tracepoint, probe->function, NULL))
		probe->attached = tracepoint;
}

/* A probe may still be running after it is switched off: kt_cpu_sync() waits for what it touches. */
static int switch_set(struct kt_tracepoint *probe, bool on)
{
	for (; probe->name; probe++) {
		if (on && !probe->attached)
			for_each_kernel_tracepoint(attach, probe);
		if (on && !probe->attached)
			return -ENOMEM;
		if (!on && probe->attached) {
			tracepoint_probe_unregister(probe->attached, probe->function, NULL);
			probe->attached = NULL;
		}
	}
	return 0;
}

int kt_sched_start(void)
{
	unsigned int cpu;

	/* These are from the last switch before the probes stopped. */
	if (!basic->attached) {
		for_each_possible_cpu(cpu)
			per_cpu(kt_cpus, cpu).leaving = per_cpu(kt_cpus, cpu).arriving = NULL;
	}
	return switch_set(basic, true);
}

void kt_sched_stop(void)
{
	switch_set(basic, false);
}

int kt_sched_update(void)
{
	u32 left, pooled = 0, profiles = 0;
	bool uprobes = false, waits = false, frees = false;
	struct kt_rule *rule;
	int err;

	kt_for_each_rule(rule, kt_rules_known, left) {
		pooled |= rule->pool.count ? rule->bit : 0;
		profiles |= BIT(rule->profile);
		waits |= kt_rule_has_waits(rule);
		frees |= rule->profile == KTRAIL_PROFILE_KMALLOC && rule->frees;
		uprobes |= rule->uprobe_count;
	}
	WRITE_ONCE(watching, pooled);
	err = switch_set(wakeups, waits) |
	      switch_set(wakers,
			 profiles & (BIT(KTRAIL_PROFILE_WAKEUP) | BIT(KTRAIL_PROFILE_OFFWAKE))) |
	      switch_set(kt_kmalloc_tracepoints, profiles & BIT(KTRAIL_PROFILE_KMALLOC)) |
	      switch_set(kt_uprobe_tracepoints, uprobes);
	return kt_kmalloc_hook_frees(frees) ?: err;
}
