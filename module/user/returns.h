/* SPDX-License-Identifier: GPL-2.0 */
/* The current task's return addresses that the kernel's return probes have replaced. */
#ifndef KT_USER_RETURNS_H
#define KT_USER_RETURNS_H

#include <linux/mm.h>

#include "arch.h"

/* Whether a word of a user stack may be the kernel's trampoline for return probes. */
static inline bool kt_user_may_be_trampoline(unsigned long word)
{
	return word && PAGE_ALIGNED(word);
}

/* At a return probe: what the stack pointer was when the function was entered. */
static inline unsigned long kt_user_entry_sp(struct pt_regs *regs)
{
	return user_stack_pointer(regs) - KT_ARCH_PUSHED;
}

/* The return address that was found at @slot, or the one that it stands in for. */
unsigned long kt_user_real_return(unsigned long slot, unsigned long word);

/* At a function's first instruction: its return address as it stands, or 0. */
unsigned long kt_user_entry_return(struct pt_regs *regs);

/* Puts the real ones in a copy of the stack from @sp to @end. */
void kt_user_repair_copy(u8 *copy, unsigned long sp, unsigned long end, unsigned long fp);

/* Puts them back in the task's stack. May sleep. */
void kt_user_give_returns_back(struct pt_regs *regs);

#endif
