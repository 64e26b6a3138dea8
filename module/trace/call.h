/* SPDX-License-Identifier: GPL-2.0 */
/* The hot path: a hooked function is entered, and returns. */
#ifndef KT_TRACE_CALL_H
#define KT_TRACE_CALL_H

#include "compat/compat.h"
#include "core/cpu.h"

/* ftrace's callback. It dismisses the calls that nobody wants, as an entry trampoline does itself. */
void kt_call_from_ftrace(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
			 struct ftrace_regs *fregs);
asmlinkage void kt_call_enter(unsigned long ip, struct ftrace_regs *fregs);

/* From the return trampoline. Leaves the address to go on at in @slot. */
asmlinkage void kt_call_leave(unsigned long *slot);

/* Inside kt_cpu_enter(): the task's shadow stack, or NULL after counting a miss for @rules. */
struct kt_shadow *kt_call_shadow(struct kt_cpu *cpu, u32 rules);

#endif
