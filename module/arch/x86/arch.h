/* SPDX-License-Identifier: GPL-2.0 */
/* What the module needs to know about x86-64. */
#ifndef KT_ARCH_H
#define KT_ARCH_H

#include <linux/sched/task_stack.h>
#include <linux/uaccess.h>
#include <asm/text-patching.h>
#include <asm/tsc.h>

#include "compat/compat.h"

/* Of the entries of syscalls: the native one, then those for 32-bit programs. */
#define KT_ARCH_SYSCALL_PREFIXES "__x64_sys_", "__ia32_sys_", "__ia32_compat_sys_"

/* Globs of the functions that lie between the entry code and a syscall's own. */
#define KT_ARCH_SYSCALL_CALLERS "*_sys_call"

/* Bytes that a call puts on the stack: its return address, which stays there. */
#define KT_ARCH_PUSHED sizeof(long)

/* Whether a task that has oopsed starts again from the top of its stack, to exit. */
#define KT_ARCH_OOPS_REWINDS true

/* Bytes before each compiled function that have a symbol of their own. */
#ifdef CONFIG_CALL_PADDING
#define KT_ARCH_PADDING CONFIG_FUNCTION_PADDING_BYTES
#else
#define KT_ARCH_PADDING 0
#endif

/* Not a function: hooked calls return here. */
extern const char kt_arch_trampoline[], kt_arch_trampoline_body[], kt_arch_trampoline_jump[];
#define KT_TRAMPOLINE ((unsigned long)kt_arch_trampoline)

/* What hook sites call. */
extern const char kt_arch_entry[], kt_arch_entry_counted[];
#define kt_arch_entry_trampoline() (kt_tracks_call_depth() ? kt_arch_entry_counted : kt_arch_entry)

/* Where the return address of the function being entered is kept. */
static __always_inline unsigned long *kt_arch_return_address(struct ftrace_regs *fregs)
{
	return (unsigned long *)kt_ftrace_pt_regs(fregs)->sp;
}

/* The word in which the trampoline will expect that address. */
#define kt_arch_return_slot kt_arch_return_address

static __always_inline unsigned long kt_arch_frame_pointer(struct ftrace_regs *fregs)
{
	return kt_ftrace_pt_regs(fregs)->bp;
}

#define KT_ARCH_ARGUMENTS 6
#define KT_ARCH_REGISTERS KT_ARCH_ARGUMENTS

static const s16 kt_arch_argument_offsets[KT_ARCH_REGISTERS] = {
	offsetof(struct pt_regs, di), offsetof(struct pt_regs, si), offsetof(struct pt_regs, dx),
	offsetof(struct pt_regs, cx), offsetof(struct pt_regs, r8), offsetof(struct pt_regs, r9),
};

/* What those offsets count from. */
#define kt_arch_arguments kt_ftrace_pt_regs

static inline unsigned long kt_arch_user_argument(struct pt_regs *regs, unsigned int argument)
{
	return *(unsigned long *)((void *)regs + kt_arch_argument_offsets[argument]);
}

/* The kernel passes arguments as programs do. */
static inline unsigned long kt_arch_register(struct ftrace_regs *fregs, unsigned int argument)
{
	return kt_arch_user_argument(kt_ftrace_pt_regs(fregs), argument);
}

static inline bool kt_arch_user_is_native(struct pt_regs *regs)
{
	return user_64bit_mode(regs);
}

/* NULL where there is none. */
static inline unsigned long *kt_arch_user_link_register(struct pt_regs *regs)
{
	return NULL;
}

#define kt_arch_user_goroutine(regs) ((regs)->r14)
#define kt_arch_user_thread_pointer() (current->thread.fsbase)

#define KT_ARCH_USER_REGISTERS 7

/*
 * For an unwinder: those that a call preserves, and rdi, in which vfork() keeps its return address.
 * Returns their DWARF numbers, as bits.
 */
static inline u32 kt_arch_user_registers(const struct pt_regs *regs, u64 *out)
{
	const u64 values[KT_ARCH_USER_REGISTERS] = { regs->bx,	regs->di,  regs->bp, regs->r12,
						     regs->r13, regs->r14, regs->r15 };

	memcpy(out, values, sizeof(values));
	return BIT(3) | BIT(5) | BIT(6) | GENMASK(15, 12);
}

/* Return addresses are not signed here. */
#define kt_arch_user_address(word) (word)
#define kt_arch_kernel_address(word) (word)

static inline unsigned long kt_arch_stacked_arguments(struct ftrace_regs *fregs)
{
	return (unsigned long)(kt_arch_return_slot(fregs) + 1);
}

/* From the slot. The trampoline keeps rax and rdx just below it, and any frame pointer. */
static const s16 kt_arch_result_offsets[] = { -8 - 8 * IS_ENABLED(CONFIG_FRAME_POINTER),
					      -16 - 8 * IS_ENABLED(CONFIG_FRAME_POINTER) };

/* An empty function that is always hooked, and the site that it passes to kt_call_enter(). */
void kt_arch_empty_call(unsigned long site);
#define KT_ARCH_EMPTY_SITE ((unsigned long)kt_arch_empty_call)

/* With interrupts off: whether an address is no device's. The second is for the current task's. */
bool kt_arch_is_memory(unsigned long address);
bool kt_arch_is_user_memory(unsigned long address);

#define kt_arch_clock_is_unstable() check_tsc_unstable()
#define kt_arch_cycles rdtsc
#define kt_arch_ordered_cycles rdtsc_ordered
#define KT_ARCH_CYCLES_KHZ tsc_khz

/* Gives the kernel's unwinder the real address where it has the trampoline's. True if it did. */
struct unwind_state;
bool kt_arch_mend(struct unwind_state *state);

static __always_inline bool kt_arch_on_task_stack(const void *address)
{
	return (unsigned long)address - (unsigned long)task_stack_page(current) < THREAD_SIZE;
}

/* Whether a probe's trap may be being handled. The kernel counts that as an NMI. */
#define kt_arch_in_trap() in_nmi()

/* In a probe's handler: the count of the code that it struck. An optimised kprobe has no trap. */
#define kt_arch_trapped_count() (preempt_count() - (in_nmi() ? NMI_OFFSET + HARDIRQ_OFFSET : 0))

/* A CPU that wakes from suspend runs for a while on a stack that has no kernel address. */
static __always_inline bool kt_arch_on_startup_stack(const void *address)
{
	return (long)address >= 0;
}

/* The end of the kernel's text has a symbol, but others at the same address may hide it. */
static inline bool kt_arch_is_code(unsigned long address)
{
	unsigned int level;
	const pte_t *entry = lookup_address(address, &level);

	return entry && pte_present(*entry) && pte_exec(*entry);
}

/* An idle site, which before 5.13 depends on the processor, one in use, or one that is being patched. */
static inline bool kt_arch_looks_like_site(const u8 *code)
{
	static const u8 nop[MCOUNT_INSN_SIZE] = { 0x0f, 0x1f, 0x44, 0x00, 0x00 };
	static const u8 k8_nop[MCOUNT_INSN_SIZE] = { 0x66, 0x66, 0x66, 0x66, 0x90 };

	return !memcmp(code, nop, sizeof(nop)) || !memcmp(code, k8_nop, sizeof(k8_nop)) ||
	       code[0] == CALL_INSN_OPCODE || code[0] == INT3_INSN_OPCODE;
}

/* The address that ftrace would report for a function, or 0. Only ftrace can confirm it. */
static inline unsigned long kt_arch_site(unsigned long function)
{
	u8 code[KT_ENDBR_SIZE + MCOUNT_INSN_SIZE];

	if (copy_from_kernel_nofault(code, (void *)function, sizeof(code)))
		return 0;
	if (kt_arch_looks_like_site(code))
		return function;
	return kt_arch_looks_like_site(code + KT_ENDBR_SIZE) ? function + KT_ENDBR_SIZE : 0;
}

/* Whether a call ends just before @ip: a direct one, or one through a register or memory. */
static inline bool kt_arch_follows_call(unsigned long ip)
{
	u8 code[7];
	unsigned int i;

	if (!kt_arch_is_code(ip - 1) ||
	    copy_from_kernel_nofault(code, (void *)ip - sizeof(code), sizeof(code)))
		return false;
	for (i = 0; i < sizeof(code) - 1; i++) {
		if (code[i] == 0xff && (code[i + 1] & 0x38) == 0x10)
			return true;
	}
	return code[sizeof(code) - CALL_INSN_SIZE] == CALL_INSN_OPCODE;
}

/* With frame pointers, entry code points rbp at the registers that it saves, and sets bit 0. */
static __always_inline struct pt_regs *kt_arch_frame_registers(unsigned long fp)
{
	return fp % sizeof(long) == 1 ? (struct pt_regs *)(fp - 1) : NULL;
}

#define kt_arch_confirms_registers(saved, sp) true
#define kt_arch_saved_ip(saved) (&(saved)->ip)
#define kt_arch_saved_fp(saved) (&(saved)->bp)

/* How to get from a return address's frame to its caller's. */
struct kt_arch_orc {
	u16 size; /* bytes from the base register to the caller's stack pointer */
	s16 saved_bp; /* where rbp is kept, from the caller's stack pointer; 0 if it is unchanged */
	u8 kind;
	u8 depth; /* how many nodes lie before the one that has this */
};

#endif
