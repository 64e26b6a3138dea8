// SPDX-License-Identifier: GPL-2.0
/* Describes arm64's page tables as the processor walks them, for memory below 256 TiB. */
#include <linux/mm.h>
#include <asm/sysreg.h>

#include "crash/paging.h"

void kt_arch_describe_paging(struct ktrail_dump_paging *paging, void *spare)
{
	*paging = (struct ktrail_dump_paging){
		.root = read_sysreg(ttbr1_el1) & GENMASK_ULL(47, 6),
		.address_mask = GENMASK_ULL(47, PAGE_SHIFT),
		.table_mask = PMD_TYPE_MASK,
		.table_value = PMD_TYPE_TABLE,
		.page_shift = PAGE_SHIFT,
		.address_bits = 64 - (read_sysreg(tcr_el1) >> 16 & 63), /* by T1SZ */
	};
}
