// SPDX-License-Identifier: GPL-2.0
/* Tells memory from a device's registers, by the page tables. Interrupts are off, so those stay. */
#include <linux/pgtable.h>
#include <asm/e820/types.h>

#include "arch.h"

struct leaf {
	u64 flags; /* 0 if nothing is mapped */
	u64 physical;
};

#define LEAF(level, entry, address, mask)                  \
	((struct leaf){ level##_flags(entry) & ~_PAGE_PSE, \
			PFN_PHYS(level##_pfn(entry)) + ((address) & ~(mask)) })

static __always_inline struct leaf translate(pgd_t *table, unsigned long address)
{
	pgd_t pgd = READ_ONCE(table[pgd_index(address)]);
	p4d_t p4d, *p4ds;
	pud_t pud;
	pmd_t pmd;

	if (pgd_none(pgd))
		return (struct leaf){};
	p4ds = p4d_offset(&pgd, address);
	p4d = READ_ONCE(*p4ds);
	if (!p4d_present(p4d))
		return (struct leaf){};
	pud = READ_ONCE(*pud_offset(&p4d, address));
	if ((pud_flags(pud) & (_PAGE_PRESENT | _PAGE_PSE)) != _PAGE_PRESENT)
		return LEAF(pud, pud, address, PUD_MASK);
	pmd = READ_ONCE(*pmd_offset(&pud, address));
	if ((pmd_flags(pmd) & (_PAGE_PRESENT | _PAGE_PSE)) != _PAGE_PRESENT)
		return LEAF(pmd, pmd, address, PMD_MASK);
	return LEAF(pte, READ_ONCE(*pte_offset_kernel(&pmd, address)), address, PAGE_MASK);
}

static pgd_t *loaded_table(void)
{
	return __va(read_cr3_pa());
}

static bool is_cached(struct leaf leaf)
{
	return (leaf.flags & (_PAGE_PRESENT | _PAGE_PCD | _PAGE_PWT)) == _PAGE_PRESENT;
}

/* The linear map has all RAM, and of devices only the ISA ones. */
static bool in_isa_hole(u64 physical)
{
	return physical >= ISA_START_ADDRESS && physical < ISA_END_ADDRESS;
}

/* Most devices are mapped uncached, but a driver or a program may ask for anything. */
static noinline bool is_ram(u64 physical)
{
	return physical < (unsigned long)high_memory - PAGE_OFFSET && !in_isa_hole(physical) &&
	       translate(loaded_table(), PAGE_OFFSET + physical).flags & _PAGE_PRESENT;
}

bool kt_arch_is_memory(unsigned long address)
{
	struct leaf leaf;

	if (address - PAGE_OFFSET < (unsigned long)high_memory - PAGE_OFFSET)
		return !in_isa_hole(address - PAGE_OFFSET);
	leaf = translate(loaded_table(), address);
	return is_cached(leaf) && is_ram(leaf.physical);
}

bool kt_arch_is_user_memory(unsigned long address)
{
	pgd_t *table = loaded_table();
	struct leaf leaf;

	/* Not while the task changes address spaces, or the kernel has borrowed another. */
	if (table != current->mm->pgd)
		return false;
	leaf = translate(table, address);
	/* Only a special mapping can be of something that the kernel has no struct page for. */
	return is_cached(leaf) && (!(leaf.flags & _PAGE_SPECIAL) || is_ram(leaf.physical));
}
