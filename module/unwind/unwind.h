/* SPDX-License-Identifier: GPL-2.0 */
/* Walks the current kernel stack, and interns it. orc.c or frame_pointers.c does the work. */
#ifndef KT_UNWIND_UNWIND_H
#define KT_UNWIND_UNWIND_H

#include "arch.h"
#include "core/shadow.h"
#include "core/stack.h"

/*
 * The id of the stack from the return address in @slot outwards, perhaps with KTRAIL_STACK_CUT. An
 * @interrupt's stack ends at its entry code: what it interrupted did not call it. @shadow is the
 * current task's, or NULL if it has none.
 */
u32 kt_arch_unwind_from(struct kt_stacks *stacks, const struct kt_shadow *shadow,
			unsigned long *slot, unsigned long fp, bool interrupt);
/* Likewise from the registers of a trap, whose own function is the first frame only if @whole. */
u32 kt_arch_unwind_trap(struct kt_stacks *stacks, const struct kt_shadow *shadow,
			struct pt_regs *regs, bool whole, bool interrupt);
/* The id of a stack that has only this return address, or 0. */
u32 kt_arch_call_site(struct kt_stacks *stacks, unsigned long ip);
void kt_arch_unwind_init(void);

/* Beneath the function being entered. */
static __always_inline u32 kt_arch_unwind(struct kt_stacks *stacks, const struct kt_shadow *shadow,
					  struct ftrace_regs *fregs, bool interrupt)
{
	return kt_arch_unwind_from(stacks, shadow, kt_arch_return_address(fregs),
				   kt_arch_frame_pointer(fregs), interrupt);
}

#endif
