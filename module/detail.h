/* SPDX-License-Identifier: GPL-2.0 */
/* Calls that need more than two plain records: values, conditions, and the edges of graphs. */
#ifndef KT_DETAIL_H
#define KT_DETAIL_H

#include "compat/compat.h"
#include "cpu.h"
#include "hooks.h"
#include "rule.h"
#include "shadow.h"

/* A call that is being entered, by a task that has a shadow stack. */
struct kt_entry {
	struct kt_cpu *cpu;
	const struct kt_hook *hook;
	struct ftrace_regs *fregs;
	enum ktrail_context context;
	u32 targets; /* the rules that want it for itself, and not as a callee */
	u8 notes; /* how many its frame will have */
};

/* Returns whether the rule's session now has the entry, and so needs the return. */
bool kt_detail_enter(struct kt_entry *entry, struct kt_rule *rule);

/* Takes the frame's notes off the desk. Returns the sessions that still need a plain return. */
u32 kt_detail_leave(struct kt_cpu *cpu, const struct kt_frame *frame, const unsigned long *slot);

#endif
