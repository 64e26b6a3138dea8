/* SPDX-License-Identifier: GPL-2.0 */
/* Describes the kernel's page tables to the reader of a crash dump. */
#ifndef KT_CRASH_PAGING_H
#define KT_CRASH_PAGING_H

#include "uapi/ktrail_dump.h"

/* @spare is a page that lasts as long as the description. */
void kt_arch_describe_paging(struct ktrail_dump_paging *paging, void *spare);

#endif
