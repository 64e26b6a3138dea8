// SPDX-License-Identifier: GPL-2.0
/* What lies at a kernel address: memory or a device, code, a hook site, a call. */
#include <linux/pgtable.h>
#include <asm/brk-imm.h>
#include <asm/kvm_arm.h>
#include <asm/sysreg.h>
#include <asm/virt.h>

#include "arch.h"

#define MOV_X9_LR 0xaa1e03e9
#define BTI_C 0xd503245f
#define IS_BRK(code) (((code)&0xffe0001f) == 0xd4200000)
#define IS_BL(code) (((code)&0xfc000000) == 0x94000000)
#define IS_BLR(code) (((code)&0xfefff000) == 0xd63f0000) /* the authenticating forms too */

/* Whether the MMU translates it as normal, cached memory, which no device is. */
static __always_inline bool is_memory(unsigned long address, bool user)
{
	unsigned long flags;
	u64 before, result;

	/* Around a guest's run, the answer is about the guest, and KVM's vectors catch no fault. */
	if (is_kernel_in_hyp_mode() && !(read_sysreg(hcr_el2) & HCR_TGE))
		return false;
	local_irq_save(flags);
	/* An NMI may have come between another user's question and its answer. */
	before = read_sysreg_par();
	if (user)
		asm volatile("at s1e0r, %0" : : "r"(address));
	else
		asm volatile("at s1e1r, %0" : : "r"(address));
	isb();
	result = read_sysreg_par();
	write_sysreg(before, par_el1);
	local_irq_restore(flags);
	return !(result & SYS_PAR_EL1_F) && result >> 60 && result >> 56 != MAIR_ATTR_NORMAL_NC;
}

bool kt_arch_is_memory(unsigned long address)
{
	return is_memory(address, false);
}

/* The kernel may keep the task's tables unloaded, and what we interrupted may be using them. */
bool kt_arch_is_user_memory(unsigned long address)
{
	const bool load = system_uses_ttbr0_pan() && !(read_sysreg(ttbr1_el1) >> 48);
	bool memory;

	if (load)
		uaccess_ttbr0_enable();
	memory = is_memory(address, true);
	if (load)
		uaccess_ttbr0_disable();
	return memory;
}

/* The kernel's tables are not exported, but the processor knows where they start. */
static u64 leaf_entry(unsigned long address)
{
	pgd_t *pgd = phys_to_virt(read_sysreg(ttbr1_el1) & GENMASK_ULL(47, PAGE_SHIFT));
	p4d_t *p4d;
	pud_t *pud;
	pmd_t *pmd;

	pgd = pgd_offset_pgd(pgd, address);
	if (pgd_none(*pgd))
		return 0;
	p4d = p4d_offset(pgd, address);
	if (p4d_none(*p4d))
		return 0;
	pud = pud_offset(p4d, address);
	if (pud_none(*pud) || pud_leaf(*pud))
		return pud_val(*pud);
	pmd = pmd_offset(pud, address);
	if (pmd_none(*pmd) || pmd_leaf(*pmd))
		return pmd_val(*pmd);
	return pte_val(*pte_offset_kernel(pmd, address));
}

/* The end of the kernel's text has a symbol, but others at the same address may hide it. */
bool kt_arch_is_code(unsigned long address)
{
	return (leaf_entry(address) & (PTE_VALID | PTE_PXN)) == PTE_VALID;
}

static u32 instruction_at(unsigned long address)
{
	__le32 code;

	if (!IS_ALIGNED(address, sizeof(code)) || !kt_arch_is_memory(address) ||
	    copy_from_kernel_nofault(&code, (void *)address, sizeof(code)))
		return 0;
	return le32_to_cpu(code);
}

/*
 * The address that ftrace would report for a function, or 0. Only ftrace can confirm it. It follows
 * a copy of the link register, which may follow a landing pad. A kprobe can hide either.
 */
unsigned long kt_arch_site(unsigned long function)
{
	const u32 first = instruction_at(function), second = instruction_at(function + 4);

	if (second == MOV_X9_LR || (first == BTI_C && IS_BRK(second)))
		return function + 8;
	return first == MOV_X9_LR || IS_BRK(first) ? function + 4 : 0;
}

/* A call that is in flight may have had a kprobe put on it since. */
bool kt_arch_follows_call(unsigned long ip)
{
	const u32 code = instruction_at(ip - 4);

	return IS_BL(code) || IS_BLR(code) ||
	       (IS_BRK(code) && !IS_BRK(instruction_at(ip)) &&
		(code >> 5 & 0xffff) == KPROBES_BRK_IMM);
}
