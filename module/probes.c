// SPDX-License-Identifier: GPL-2.0
/* The scheduler's tracepoints: task switches, forks and execs. */
#include <linux/binfmts.h>
#include <linux/tracepoint.h>
#include <trace/events/sched.h>

#include "cpu.h"
#include "park.h"
#include "probes.h"
#include "rule.h"

static void on_switch(void *data, bool preempt, struct task_struct *prev, struct task_struct *next,
		      unsigned int prev_state)
{
	unsigned long flags;
	struct kt_cpu *cpu = kt_cpu_enter(&flags);

	/* The exit tracepoint is too early to let go of a task, and the free one too late. */
	kt_cpu_switch_out(cpu, prev_state == TASK_DEAD, !preempt && prev_state != TASK_RUNNING);
	kt_unpark(cpu, next);
	kt_cpu_exit(cpu, flags);
}

static void on_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	unsigned long flags;
	struct kt_cpu *cpu = kt_cpu_enter(&flags);
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, READ_ONCE(kt_rules_known), left)
		kt_whom_forked(&rule->whom, parent, child);
	kt_cpu_exit(cpu, flags);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_tid, struct linux_binprm *bprm)
{
	unsigned long flags;
	struct kt_cpu *cpu = kt_cpu_enter(&flags);
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, READ_ONCE(kt_rules_known), left)
		kt_whom_executed(&rule->whom, task, old_tid);
	kt_cpu_forget(cpu);
	kt_cpu_exit(cpu, flags);
}

struct probe {
	const char *name;
	void *function;
	struct tracepoint *tracepoint; /* set while registered */
};

static struct probe probes[] = {
	{ "sched_switch", on_switch },
	{ "sched_process_fork", on_fork },
	{ "sched_process_exec", on_exec },
};

static void attach(struct tracepoint *tracepoint, void *data)
{
	struct probe *probe = data;

	if (!strcmp(tracepoint->name, probe->name) &&
	    !tracepoint_probe_register(tracepoint, probe->function, NULL))
		probe->tracepoint = tracepoint;
}

int kt_probes_start(void)
{
	struct probe *probe;

	/* Empty functions that fail the build where a prototype is not the kernel's. */
	check_trace_callback_type_sched_switch(on_switch);
	check_trace_callback_type_sched_process_fork(on_fork);
	check_trace_callback_type_sched_process_exec(on_exec);

	for (probe = probes; probe < probes + ARRAY_SIZE(probes); probe++) {
		if (!probe->tracepoint)
			for_each_kernel_tracepoint(attach, probe);
		if (!probe->tracepoint)
			return -ENOMEM;
	}
	return 0;
}

/* A probe may still be running on return: kt_cpu_sync() waits for what it touches. */
void kt_probes_stop(void)
{
	struct probe *probe;

	for (probe = probes; probe < probes + ARRAY_SIZE(probes); probe++) {
		if (probe->tracepoint)
			tracepoint_probe_unregister(probe->tracepoint, probe->function, NULL);
		probe->tracepoint = NULL;
	}
}
