// SPDX-License-Identifier: GPL-2.0
/*
 * Watchpoints on arm64, which traps before the access. The kernel steps over the instruction only for
 * an event that has no handler of its own. So there is none, and ftrace hooks two functions instead:
 * the one that reports the trap, and the one that runs after the step.
 */
#include <asm/cpufeature.h>

#include "arch.h"
#include "compat/ftrace.h"
#include "core/error.h"
#include "probes/watchpoint.h"
#include "symbols/object.h"

struct step {
	unsigned long pc;
	unsigned int count;
	const void *contexts[ARM_MAX_WRP]; /* of the events that the instruction has hit */
};

const perf_overflow_handler_t kt_arch_watch_handler;

static DEFINE_PER_CPU(struct step, steps);
static struct ftrace_ops ops;
static unsigned long trap_site;

static void on_entry(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *unused,
		     struct ftrace_regs *fregs)
{
	struct step *step = raw_cpu_ptr(&steps);
	struct pt_regs *regs = (void *)kt_arch_register(fregs, ip == trap_site);

	if (user_mode(regs))
		return;
	if (ip == trap_site) {
		const struct perf_event *event = (void *)kt_arch_register(fregs, 0);

		if (step->pc != regs->pc || step->count == ARRAY_SIZE(step->contexts))
			step->count = 0;
		step->pc = regs->pc;
		step->contexts[step->count++] = event->overflow_handler_context;
		return;
	}
	/* If an interrupt took the step, the instruction has not run, and will trap again. */
	while (step->count && regs->pc == step->pc + AARCH64_INSN_SIZE)
		kt_watchpoint_hit(step->contexts[--step->count], regs);
	step->count = 0;
}

static unsigned long site_of(const struct kt_object *kernel, const char *name)
{
	const struct kt_symbol *symbol = kt_symbols_find(&kernel->symbols, name);

	return symbol ? symbol->site : 0;
}

int kt_arch_watch_start(struct netlink_ext_ack *ack)
{
	struct kt_object *kernel = kt_object_find(NULL);
	unsigned long step_site;
	int err;

	/* A trap between an exclusive load and its store makes the store fail, every time. */
	if (!IS_ENABLED(CONFIG_ARM64_LSE_ATOMICS) || !cpu_have_named_feature(ATOMICS))
		return kt_fail(ack, -EOPNOTSUPP,
			       "without LSE atomics, a watchpoint could hang this processor");
	err = kt_object_index(kernel);
	if (err)
		return err;
	trap_site = site_of(kernel, "perf_bp_event");
	step_site = site_of(kernel, "try_step_suspended_breakpoints") ?:
			    site_of(kernel, "reinstall_suspended_bps");
	if (!trap_site || !step_site)
		return kt_fail(ack, -EOPNOTSUPP, "this kernel hides its watchpoints from ftrace");
	ops.func = on_entry;
	ops.flags |= KT_FTRACE_FLAGS | KT_FTRACE_ARGUMENTS;
	err = ftrace_set_filter_ip(&ops, trap_site, 0, 0) ?:
		      ftrace_set_filter_ip(&ops, step_site, 0, 0);
	err = err ?: register_ftrace_function(&ops);
	if (err)
		kt_ftrace_reset(&ops);
	return err;
}

void kt_arch_watch_stop(void)
{
	WARN_ON_ONCE(unregister_ftrace_function(&ops));
	kt_ftrace_reset(&ops);
}
