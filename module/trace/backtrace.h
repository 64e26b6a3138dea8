/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps the kernel's own stack traces whole. The kernel knows function_graph's trampoline, but not
 * ktrail's. So ktrail hooks the functions through which its unwinder passes addresses on, and where
 * they are about to get the trampoline's, gives them the address that it stands in for.
 */
#ifndef KT_TRACE_BACKTRACE_H
#define KT_TRACE_BACKTRACE_H

#include "compat/compat.h"

struct kt_backtrace_hook {
	const char *name;
	void (*on_entry)(struct ftrace_regs *fregs);
};

/* Each architecture's backtrace.c. It ends with a zeroed one. */
extern const struct kt_backtrace_hook kt_arch_backtrace_hooks[];

/* Likewise, from crash/. They share the ftrace_ops, since each costs time to register. */
extern const struct kt_backtrace_hook *kt_backtrace_crash_hooks;

/* Saving a trace may be part of printing one. */
enum kt_backtrace_kind {
	KT_BACKTRACE_PRINTED,
	KT_BACKTRACE_SAVED,
};

/* What the current code must remember from one of those hooks to the next while it takes a trace. */
struct kt_backtrace {
	unsigned long owner;
	unsigned long address;
	struct task_struct *task;
};

/* NULL if another has taken its place, unless it is to @begin. */
struct kt_backtrace *kt_backtrace_state(enum kt_backtrace_kind kind, bool begin);

/* Under kt_lock. The hooks must be there for as long as any return address is swapped. */
int kt_backtrace_start(void);
void kt_backtrace_stop(void);

#endif
