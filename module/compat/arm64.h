/* SPDX-License-Identifier: GPL-2.0 */
/* Where ftrace keeps a call's registers, for C and assembly alike: before 6.2, in a pt_regs. */
#ifdef __ASSEMBLY__
#include <asm/asm-offsets.h>
#define KT_FREGS(offset, member) offset
#else
#define KT_FREGS(offset, member) \
	offsetof(typeof(*arch_ftrace_regs((struct ftrace_regs *)0)), member)
#ifndef arch_ftrace_regs
#define arch_ftrace_regs(fregs) (fregs)
#endif
#endif

#ifdef CONFIG_DYNAMIC_FTRACE_WITH_ARGS
#define KT_FREGS_X0 KT_FREGS(FREGS_X0, regs[0])
#define KT_FREGS_FP KT_FREGS(FREGS_FP, fp)
#define KT_FREGS_LR KT_FREGS(FREGS_LR, lr)
#define KT_FREGS_SP KT_FREGS(FREGS_SP, sp)
#define KT_FREGS_SIZE FREGS_SIZE
#else
#define KT_FREGS_X0 KT_FREGS(S_X0, regs.regs[0])
#define KT_FREGS_FP KT_FREGS(S_FP, regs.regs[29])
#define KT_FREGS_LR KT_FREGS(S_LR, regs.regs[30])
#define KT_FREGS_SP KT_FREGS(S_SP, regs.sp)
#define KT_FREGS_SIZE PT_REGS_SIZE
#endif
