// SPDX-License-Identifier: GPL-2.0
/* Describes x86-64's page tables. */
#include <linux/io.h>
#include <linux/mm.h>

#include "crash/paging.h"

/*
 * The kernel's own top table is not exported, and a process's goes with the process. So this copies
 * one. Its kernel half changes only when much memory is plugged in.
 */
void kt_arch_describe_paging(struct ktrail_dump_paging *paging, void *spare)
{
	unsigned long flags;

	local_irq_save(flags);
	memcpy(spare + PAGE_SIZE / 2, __va(read_cr3_pa()) + PAGE_SIZE / 2, PAGE_SIZE / 2);
	local_irq_restore(flags);
	*paging = (struct ktrail_dump_paging){
		.root = virt_to_phys(spare),
		.address_mask = PTE_PFN_MASK,
		.table_mask = _PAGE_PSE,
		.page_shift = PAGE_SHIFT,
		.address_bits = pgtable_l5_enabled() ? 57 : 48,
	};
}
