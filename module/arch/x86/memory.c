// SPDX-License-Identifier: GPL-2.0
/* Tells memory from a device's registers, by the page tables. Interrupts are off, so those stay. */
#include <linux/pgtable.h>
#include <asm/e820/types.h>

#include "arch.h"

/* The entry that ends a walk of the page tables, and the size of what it maps. */
struct leaf {
	u64 entry;
	unsigned int shift;
};

/* Every level has the same layout. False at the end of the walk. */
static __always_inline bool descend(struct leaf *leaf, const pte_t **table, unsigned long address,
				    unsigned int shift)
{
	*leaf = (struct leaf){ pte_val(READ_ONCE((*table)[(address >> shift) % PTRS_PER_PTE])),
			       shift };
	*table = __va(leaf->entry & PTE_PFN_MASK);
	return (leaf->entry & (_PAGE_PRESENT | _PAGE_PSE)) == _PAGE_PRESENT;
}

static __always_inline struct leaf translate(const pgd_t *top, unsigned long address)
{
	const pte_t *table = (const pte_t *)top;
	struct leaf leaf;

	if ((!pgtable_l5_enabled() || descend(&leaf, &table, address, PUD_SHIFT + 18)) &&
	    descend(&leaf, &table, address, PUD_SHIFT + 9) &&
	    descend(&leaf, &table, address, PUD_SHIFT) &&
	    descend(&leaf, &table, address, PMD_SHIFT))
		descend(&leaf, &table, address, PAGE_SHIFT);
	return leaf;
}

static pgd_t *loaded_table(void)
{
	return __va(read_cr3_pa());
}

static bool is_cached(struct leaf leaf)
{
	return (leaf.entry & (_PAGE_PRESENT | _PAGE_PCD | _PAGE_PWT)) == _PAGE_PRESENT;
}

/* The linear map has all RAM, and of devices only the ISA ones. */
static bool in_isa_hole(u64 physical)
{
	return physical >= ISA_START_ADDRESS && physical < ISA_END_ADDRESS;
}

/* Most devices are mapped uncached, but a driver or a program may ask for anything. */
static noinline bool is_ram(struct leaf leaf, unsigned long address)
{
	const u64 within = BIT_ULL(leaf.shift) - 1;
	const u64 physical = (leaf.entry & PTE_PFN_MASK & ~within) + (address & within);

	return physical < (unsigned long)high_memory - PAGE_OFFSET && !in_isa_hole(physical) &&
	       translate(loaded_table(), PAGE_OFFSET + physical).entry & _PAGE_PRESENT;
}

bool kt_arch_is_memory(unsigned long address)
{
	struct leaf leaf;

	if (address - PAGE_OFFSET < (unsigned long)high_memory - PAGE_OFFSET)
		return !in_isa_hole(address - PAGE_OFFSET);
	leaf = translate(loaded_table(), address);
	return is_cached(leaf) && is_ram(leaf, address);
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
	return is_cached(leaf) && (!(leaf.entry & _PAGE_SPECIAL) || is_ram(leaf, address));
}
