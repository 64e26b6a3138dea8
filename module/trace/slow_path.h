/* SPDX-License-Identifier: GPL-2.0 */
/* The slow path, which can record any call. */
#ifndef KT_TRACE_SLOW_PATH_H
#define KT_TRACE_SLOW_PATH_H

#include "compat/compat.h"
#include "core/cpu.h"
#include "core/rule.h"
#include "core/shadow.h"
#include "trace/hooks.h"

/* A call that is being entered, by a task that has a shadow stack. */
struct kt_entry {
	struct kt_cpu *cpu;
	const struct kt_hook *hook;
	struct ftrace_regs *fregs;
	unsigned long irq_flags; /* of the hooked code */
	enum ktrail_context context;
	u32 targets; /* the rules that want it for itself, and not as a callee */
	u32 sessions; /* those that need its return */
	u8 data_count; /* how many its frame will have */
};

/* Returns whether the rule's session now has the entry. */
bool kt_slow_enter(struct kt_entry *entry, struct kt_rule *rule);

/* Records the return, and pops the frame's call data. */
void kt_slow_leave(struct kt_cpu *cpu, const struct kt_frame *frame, const unsigned long *slot);

#endif
