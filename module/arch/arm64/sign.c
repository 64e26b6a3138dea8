// SPDX-License-Identifier: GPL-2.0
/* Signs a return address as the current task would, for putting one back on its stack. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <asm/cpufeature.h>
#include <asm/sysreg.h>

#include "arch.h"

#ifdef CONFIG_ARM64_PTR_AUTH
#define PACIASP 0xd503233f
#define PACIBSP 0xd503237f
#define STORES_RECORD(code) (((code)&0xfe407fff) == 0xa8007bfd) /* stp x29, x30, [sp...] */
#define PROLOGUE_BYTES 4096 /* a quick way out may come first */

/* The forms that any assembler takes: they sign x17, with x16 as the context. */
#define SIGN(instruction, address, context)                                  \
	({                                                                   \
		register unsigned long x17 asm("x17") = address;             \
		register unsigned long x16 asm("x16") = context;             \
                                                                             \
		asm volatile(instruction : "+r"(x17) : "r"(x16) : "memory"); \
		x17;                                                         \
	})

static __always_inline void set_key_a(unsigned long low, unsigned long high)
{
	write_sysreg_s(low, SYS_APIAKEYLO_EL1);
	write_sysreg_s(high, SYS_APIAKEYHI_EL1);
	isb();
}

/* The kernel has put its own in place of the task's A key. No function may return meanwhile. */
static noinline unsigned long sign_with_a(unsigned long address, unsigned long sp)
{
	const struct ptrauth_key key = current->thread.keys_user.apia;
	unsigned long flags, low, high;

	local_irq_save(flags);
	low = read_sysreg_s(SYS_APIAKEYLO_EL1);
	high = read_sysreg_s(SYS_APIAKEYHI_EL1);
	set_key_a(key.lo, key.hi);
	address = SIGN("hint #8", address, sp); /* pacia1716 */
	set_key_a(low, high);
	local_irq_restore(flags);
	return address;
}

static unsigned long sign_with_b(unsigned long address, unsigned long sp)
{
	return SIGN("hint #10", address, sp); /* pacib1716 */
}

/* Reads code from the file that it is mapped from, where no breakpoint hides it. */
static ssize_t read_code(unsigned long address, void *code, size_t size)
{
	const struct vm_area_struct *vma;
	struct file *file = NULL;
	loff_t place = 0;
	ssize_t done;

	if (mmap_read_lock_killable(current->mm))
		return -EINTR;
	vma = find_vma(current->mm, address);
	if (vma && vma->vm_start <= address && vma->vm_file) {
		file = get_file(vma->vm_file);
		place = ((loff_t)vma->vm_pgoff << PAGE_SHIFT) + (address - vma->vm_start);
	}
	mmap_read_unlock(current->mm);
	if (!file)
		return -EFAULT;
	/* For any other file, the kernel would complain. */
	done = file->f_mode & FMODE_READ && file->f_op->read_iter && !file->f_op->read ?
		       kernel_read(file, code, size, &place) :
		       -EINVAL;
	fput(file);
	return done;
}

/* The instruction that signs before the function saves its return address, or 0. */
static u32 signer_of(unsigned long function)
{
	__le32 codes[32];
	ssize_t size, done, i;

	for (done = 0; done < PROLOGUE_BYTES; done += sizeof(codes)) {
		size = read_code(function + done, codes, sizeof(codes));
		for (i = 0; i < size / (ssize_t)sizeof(*codes); i++) {
			const u32 code = le32_to_cpu(codes[i]);

			if (code == PACIASP || code == PACIBSP)
				return code;
			if (STORES_RECORD(code))
				return 0;
		}
		if (size != sizeof(codes))
			break;
	}
	return 0;
}
#endif

unsigned long kt_arch_user_sign_like(unsigned long address, unsigned long word, unsigned long sp,
				     unsigned long function)
{
	const unsigned long bare = kt_arch_user_address(word);

#ifdef CONFIG_ARM64_PTR_AUTH
	if (system_supports_address_auth()) {
		bool a = sign_with_a(bare, sp) == word, b = sign_with_b(bare, sp) == word;

		/* A signature may have only 7 bits, so it can equal the other key's, or none. */
		if (a + b + (word == bare) > 1) {
			const u32 signer = signer_of(function);

			a = a && signer == PACIASP;
			b = b && signer == PACIBSP;
		}
		if (a || b)
			return a ? sign_with_a(address, sp) : sign_with_b(address, sp);
	}
#endif
	return word == bare ? address : word;
}
