/* SPDX-License-Identifier: GPL-2.0 */
/* What the module needs to know about arm64. */
#ifndef KT_ARCH_H
#define KT_ARCH_H

#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>

#include "compat/compat.h"

/* Of the entries of syscalls: the native one, then those for 32-bit programs. */
#define KT_ARCH_SYSCALL_PREFIXES "__arm64_sys_", "__arm64_compat_sys_"

/* Globs of the functions that lie between the entry code and a syscall's own. */
#define KT_ARCH_SYSCALL_CALLERS "invoke_syscall*", "el0_svc_common*", "do_el0_svc"

/* Bytes before each compiled function that have a symbol of their own. */
#define KT_ARCH_PADDING 0

/* Bytes that a call puts on the stack. Here the return address arrives in a register. */
#define KT_ARCH_PUSHED 0

/* Whether a task that has oopsed starts again from the top of its stack, to exit. */
#define KT_ARCH_OOPS_REWINDS false

/* Not a function: hooked calls return here. */
extern const char kt_arch_trampoline[];
#define KT_TRAMPOLINE ((unsigned long)kt_arch_trampoline)

/* ftrace lets no ops bring its own here. */
#define kt_arch_entry_trampoline() NULL

static __always_inline unsigned long *kt_arch_saved(struct ftrace_regs *fregs, unsigned int offset)
{
	return (void *)fregs + offset;
}

/* Where the return address of the function being entered is kept, until the callback returns. */
static __always_inline unsigned long *kt_arch_return_address(struct ftrace_regs *fregs)
{
	return kt_arch_saved(fregs, KT_FREGS_LR);
}

/* The word in which the trampoline will expect that address. Until then it only names the call. */
static __always_inline unsigned long *kt_arch_return_slot(struct ftrace_regs *fregs)
{
	return (unsigned long *)*kt_arch_saved(fregs, KT_FREGS_SP) - 1;
}

static __always_inline unsigned long kt_arch_frame_pointer(struct ftrace_regs *fregs)
{
	return *kt_arch_saved(fregs, KT_FREGS_FP);
}

#define KT_ARCH_ARGUMENTS 8
#define KT_ARCH_REGISTERS 9 /* x8 points to a result that is too large for registers */

static const s16 kt_arch_argument_offsets[KT_ARCH_REGISTERS] = { 0, 8, 16, 24, 32, 40, 48, 56, 64 };

/* What those offsets count from. */
#define kt_arch_arguments(fregs) kt_arch_saved(fregs, KT_FREGS_X0)

static inline unsigned long kt_arch_register(struct ftrace_regs *fregs, unsigned int argument)
{
	return kt_arch_arguments(fregs)[argument];
}

static inline unsigned long kt_arch_stacked_arguments(struct ftrace_regs *fregs)
{
	return *kt_arch_saved(fregs, KT_FREGS_SP);
}

/* From the slot. The trampoline keeps x0 and x1 just below the frame record that ends with it. */
static const s16 kt_arch_result_offsets[] = { -16, -24 };

static inline bool kt_arch_user_is_native(struct pt_regs *regs)
{
	return !compat_user_mode(regs);
}

static inline unsigned long kt_arch_user_argument(struct pt_regs *regs, unsigned int argument)
{
	return regs->regs[argument];
}

/* NULL where there is none. */
static inline unsigned long *kt_arch_user_link_register(struct pt_regs *regs)
{
	return (unsigned long *)&regs->regs[30];
}

#define kt_arch_user_goroutine(saved) ((saved)->regs[28])
#define kt_arch_user_thread_pointer() (current->thread.uw.tp_value)

#define KT_ARCH_USER_REGISTERS 12

/* Those that a call preserves and then x30, for an unwinder. Returns their DWARF numbers, as bits. */
static inline u32 kt_arch_user_registers(const struct pt_regs *regs, u64 *out)
{
	memcpy(out, &regs->regs[19], KT_ARCH_USER_REGISTERS * sizeof(*out));
	return GENMASK(30, 19);
}

/* A return address without its signature. */
static inline unsigned long kt_arch_user_address(unsigned long word)
{
	return word & (BIT(vabits_actual) - 1);
}

static __always_inline unsigned long kt_arch_kernel_address(unsigned long word)
{
	return word & BIT(55) ? word | ~(BIT(vabits_actual) - 1) : word;
}

/* An empty function that is always hooked, and the site that it passes to kt_call_enter(). */
void kt_arch_empty_call(unsigned long site);
#define KT_ARCH_EMPTY_SITE 1UL

static __always_inline bool kt_arch_on_task_stack(const void *address)
{
	return (unsigned long)address - (unsigned long)task_stack_page(current) < THREAD_SIZE;
}

/* Whether a probe's trap is being handled, which masks further ones. */
#define kt_arch_in_trap() (read_sysreg(daif) & PSR_D_BIT)

/* In a probe's handler: the count of the code that it struck, as far as interrupts go. */
#define kt_arch_trapped_count() preempt_count()

static __always_inline bool kt_arch_on_startup_stack(const void *address)
{
	return false;
}

/* Entry code keeps a frame record inside the registers that it saves. Any record might be one. */
static __always_inline struct pt_regs *kt_arch_frame_registers(unsigned long fp)
{
	if (!fp || !IS_ALIGNED(fp, sizeof(long)))
		return NULL;
	return (struct pt_regs *)(fp - offsetof(struct pt_regs, stackframe));
}

/* An exception in the kernel saves them just below its stack pointer, @sp. */
static __always_inline bool kt_arch_confirms_registers(const struct pt_regs *regs, unsigned long sp)
{
	const unsigned long *record = (const void *)&regs->stackframe;
	unsigned long ip, pc;

	if (likely(sp != (unsigned long)(regs + 1)) || get_kernel_nofault(ip, record + 1) ||
	    get_kernel_nofault(pc, (const unsigned long *)&regs->pc))
		return false;
	/* From 6.13 on, that record is empty. */
	return !ip || ip == pc;
}

#define kt_arch_saved_ip(saved) (&(saved)->pc)
#define kt_arch_saved_fp(saved) (&(saved)->regs[29])

/* All processors read one counter. */
#define kt_arch_clock_is_unstable() false

/* memory.c */
bool kt_arch_is_memory(unsigned long address);
bool kt_arch_is_user_memory(unsigned long address);
bool kt_arch_is_code(unsigned long address);
unsigned long kt_arch_site(unsigned long function);
bool kt_arch_follows_call(unsigned long ip);

#endif
