/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeps the kernel's own stack traces whole. The kernel knows function_graph's trampoline, but not
 * ktrail's. So ktrail hooks the functions through which its unwinder passes addresses on, and where
 * they are about to get the trampoline's, gives them the address that it stands in for.
 */
#ifndef KT_UNWINDER_H
#define KT_UNWINDER_H

#include "compat/compat.h"

struct kt_unwinder_hook {
	const char *name;
	void (*on_entry)(struct ftrace_regs *fregs);
};

/* Each architecture's unwinder.c. It ends with a zeroed one. */
extern const struct kt_unwinder_hook kt_arch_unwinder_hooks[];

/* Saving a trace may be part of printing one. */
enum kt_trace_kind {
	KT_TRACE_PRINTED,
	KT_TRACE_SAVED,
};

/* What the current code must remember from one of those hooks to the next while it takes a trace. */
struct kt_trace {
	unsigned long owner;
	unsigned long address;
	struct task_struct *task;
};

/* NULL if another has taken its place, unless it is to @begin. */
struct kt_trace *kt_unwinder_trace(enum kt_trace_kind kind, bool begin);

/* Under kt_lock. The hooks must be there for as long as any return address is swapped. */
int kt_unwinder_start(void);
void kt_unwinder_stop(void);

#endif
