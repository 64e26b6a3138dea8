// SPDX-License-Identifier: GPL-2.0
/*
 * Puts return addresses back. A function that calls others keeps its own in its frame record,
 * signed with its task's key and with the stack pointer that it was entered with.
 */
#include <linux/scs.h>
#include <asm/cpufeature.h>
#include <asm/sysreg.h>

#include "arch.h"
#include "core/shadow.h"
#include "trace/restore.h"

#ifdef CONFIG_ARM64_PTR_AUTH_KERNEL
static __always_inline void set_key(unsigned long low, unsigned long high)
{
	write_sysreg_s(low, SYS_APIAKEYLO_EL1);
	write_sysreg_s(high, SYS_APIAKEYHI_EL1);
	isb();
}

/* With interrupts off. No function may return while the other task's key is in place. */
static noinline unsigned long sign(const struct task_struct *task, unsigned long address,
				   unsigned long sp)
{
	register unsigned long x17 asm("x17");
	register unsigned long x16 asm("x16");
	unsigned long low, high;

	if (!system_supports_address_auth())
		return address;
	low = read_sysreg_s(SYS_APIAKEYLO_EL1);
	high = read_sysreg_s(SYS_APIAKEYHI_EL1);
	set_key(task->thread.keys_kernel.apia.lo, task->thread.keys_kernel.apia.hi);
	x17 = address;
	x16 = sp;
	asm volatile("hint #8" : "+r"(x17) : "r"(x16) : "memory"); /* pacia1716 */
	address = x17;
	set_key(low, high);
	return address;
}
#else
#define sign(task, address, sp) (address)
#endif

enum pass {
	PASS_FIND,
	PASS_VERIFY,
	PASS_WRITE
};

/* Generated code keeps the address unsigned. */
static bool treat(const struct kt_shadow *shadow, const struct kt_frame *frame, unsigned long *word,
		  enum pass pass)
{
	const unsigned long sp = (unsigned long)(frame->slot + 1);
	bool is_signed;

	if (pass == PASS_FIND)
		return true;
	is_signed = *word == sign(shadow->task, KT_TRAMPOLINE, sp);
	if (pass == PASS_VERIFY)
		return is_signed || *word == KT_TRAMPOLINE;
	*word = is_signed ? sign(shadow->task, frame->ret, sp) : frame->ret;
	return true;
}

/* False unless each call in flight has a record of its own with the trampoline in it. */
static bool walk(const struct kt_shadow *shadow, unsigned long *record, enum pass pass)
{
	const unsigned long stack = (unsigned long)task_stack_page(shadow->task);
	const struct kt_frame *frame = shadow->frames + shadow->depth;

	while (frame-- > shadow->frames) {
		unsigned long *word = NULL;

		/* Tail calls share a record, and the first of them has the address. */
		for (; frame > shadow->frames && frame[-1].slot == frame->slot; frame--) {
			if (frame->ret != KT_TRAMPOLINE)
				return false;
		}
		while (record < frame->slot) {
			unsigned long *next;

			if ((unsigned long)record - stack > THREAD_SIZE - 2 * sizeof(long))
				return false;
			if (kt_arch_kernel_address(READ_ONCE_NOCHECK(record[1])) == KT_TRAMPOLINE) {
				if (word)
					return false;
				word = &record[1];
			}
			next = (unsigned long *)READ_ONCE_NOCHECK(record[0]);
			record = next > record ? next : (unsigned long *)ULONG_MAX;
		}
		if (!word || !treat(shadow, frame, word, pass))
			return false;
	}
	return true;
}

/* A shadow call stack has a second copy, which is the one that counts. */
static bool is_in_reach(const struct kt_shadow *shadow)
{
	return !shadow->depth || !kt_has_shadow_call_stack();
}

bool kt_arch_can_restore(const struct kt_shadow *shadow)
{
	return is_in_reach(shadow) && walk(shadow, __builtin_frame_address(0), PASS_FIND);
}

/* A task that was preempted may have the address in a register too, as inside ftrace. */
bool kt_arch_restore(const struct kt_shadow *shadow)
{
	unsigned long *record = (unsigned long *)thread_saved_fp(shadow->task);

	if (shadow->depth && !shadow->blocked && shadow->task->pid)
		return false;
	return is_in_reach(shadow) && walk(shadow, record, PASS_VERIFY) &&
	       walk(shadow, record, PASS_WRITE);
}
