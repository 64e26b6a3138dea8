// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel knows each probed call by its stack pointer. Where calls push their return address,
 * that is its place. Elsewhere it is in the link register, or in a frame record further down.
 */
#include <linux/uprobes.h>

#include "arch.h"
#include "fetch.h"
#include "user/returns.h"

unsigned long kt_user_real_return(unsigned long slot, unsigned long word)
{
	const struct return_instance *instance;

	word = kt_arch_user_address(word);
	if (likely(!kt_user_may_be_trampoline(word)))
		return word;
	kt_for_each_return_probe(instance) {
		if (KT_ARCH_PUSHED ? instance->stack == slot : instance->stack >= slot)
			return instance->orig_ret_vaddr;
	}
	return word;
}

unsigned long kt_user_entry_return(struct pt_regs *regs)
{
	const unsigned long sp = user_stack_pointer(regs), *link = kt_arch_user_link_register(regs);
	unsigned long word;

	if (link)
		return *link;
	return sp < TASK_SIZE_MAX && kt_peek(&word, sp, sizeof(word), true) ? word : 0;
}

static unsigned long *word_in(u8 *copy, unsigned long sp, unsigned long end, unsigned long at)
{
	return at >= sp && at < end && end - at >= sizeof(long) ? (void *)copy + (at - sp) : NULL;
}

static void repair(unsigned long *word, unsigned long slot)
{
	if (word && kt_user_may_be_trampoline(kt_arch_user_address(*word)))
		*word = kt_user_real_return(slot, *word);
}

void kt_user_repair_copy(u8 *copy, unsigned long sp, unsigned long end, unsigned long fp)
{
	const struct return_instance *instance;
	unsigned long *record;

	if (KT_ARCH_PUSHED) {
		kt_for_each_return_probe(instance)
			repair(word_in(copy, sp, end, instance->stack), instance->stack);
		return;
	}
	while ((record = word_in(copy, sp, end, fp))) {
		repair(word_in(copy, sp, end, fp + sizeof(long)), fp + sizeof(long));
		if (*record <= fp)
			break;
		fp = *record;
	}
}

static bool is_trampoline(unsigned long address)
{
	const struct vm_area_struct *vma;
	const char *name = NULL;
	bool found;

	if (!kt_user_may_be_trampoline(address) || mmap_read_lock_killable(current->mm))
		return false;
	vma = find_vma(current->mm, address);
	if (vma && vma->vm_start == address && vma->vm_ops && vma->vm_ops->name)
		name = vma->vm_ops->name((struct vm_area_struct *)vma);
	found = name && !strcmp(name, "[uprobes]");
	mmap_read_unlock(current->mm);
	return found;
}

static bool give_back(const struct return_instance *instance, unsigned long at)
{
	unsigned long __user *slot = (unsigned long __user *)at;
	unsigned long word;

	if (get_user(word, slot) || !is_trampoline(kt_arch_user_address(word)))
		return true;
	word = kt_arch_user_sign_like(instance->orig_ret_vaddr, word, instance->stack,
				      instance->func);
	return !put_user(word, slot);
}

static void give_back_in_records(unsigned long fp)
{
	const struct return_instance *instance;
	unsigned long next;

	kt_for_each_return_probe(instance) {
		for (; fp < instance->stack; fp = next) {
			if (!give_back(instance, fp + sizeof(long)) ||
			    get_user(next, (unsigned long __user *)fp) || next <= fp)
				return;
		}
	}
}

/*
 * An unwinder that meets the kernel's trampoline ends the program. The kernel treats calls whose
 * returns it never sees as it does after a longjmp().
 */
void kt_user_give_returns_back(struct pt_regs *regs)
{
	unsigned long *link = kt_arch_user_link_register(regs);
	const struct return_instance *instance;

	if (link) {
		if (is_trampoline(*link))
			*link = kt_user_real_return(user_stack_pointer(regs), *link);
		give_back_in_records(frame_pointer(regs));
		return;
	}
	kt_for_each_return_probe(instance) {
		if (!give_back(instance, instance->stack))
			return;
	}
}
