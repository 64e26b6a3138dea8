/* SPDX-License-Identifier: GPL-2.0 */
/* The hot path: a hooked function is entered, and returns. */
#ifndef KT_TRACE_CALL_H
#define KT_TRACE_CALL_H

#include "compat/compat.h"
#include "core/cpu.h"
#include "trace/hooks.h"

/* Needs no protection: whichever CPU these read, they name us only if that was right. */
static __always_inline bool kt_call_is_dismissed(unsigned long site)
{
	return raw_cpu_read(kt_cpus.ignored) == current ||
	       (raw_cpu_read(kt_cpus.outside_graph) == current && !kt_prefilter_passes(site));
}

/* ftrace's callback. It dismisses the calls that nobody wants, as an entry trampoline does itself. */
void kt_call_from_ftrace(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			 struct ftrace_regs *fregs);
asmlinkage void kt_call_enter(unsigned long ip, struct ftrace_regs *fregs);

/* From the return trampoline. Leaves the address to go on at in @slot. */
asmlinkage void kt_call_leave(unsigned long *slot);

/* Inside kt_cpu_enter(): the task's shadow stack, or NULL after counting a miss for @rules. */
struct kt_shadow *kt_call_shadow(struct kt_cpu *cpu, u32 rules);

/* A tracepoint has fired. @site is its address. */
struct kt_source;
void kt_call_instant(unsigned long site, struct kt_source *source);

/* A probe has trapped. Its @hook lasts until the trap returns. */
void kt_call_trap(const struct kt_hook *hook, struct kt_source *source);

#endif
