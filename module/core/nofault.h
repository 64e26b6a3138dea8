/* SPDX-License-Identifier: GPL-2.0 */
/* Reads memory that may not be there, with interrupts off. */
#ifndef KT_CORE_NOFAULT_H
#define KT_CORE_NOFAULT_H

#include <linux/err.h>
#include <linux/mm.h>

#include "arch.h"

/* Whether so many bytes, a page at most, are the kernel's and no device's. They may still fault. */
static __always_inline bool kt_is_kernel_memory(unsigned long from, size_t size)
{
	const unsigned long last = from + size - 1;

	return from >= TASK_SIZE_MAX && !IS_ERR_VALUE(from) && kt_arch_is_memory(from) &&
	       (!((from ^ last) & PAGE_MASK) || kt_arch_is_memory(last));
}

/* Never faults or touches a device. @size is a page at most; @user allows the current task's. */
bool kt_read_nofault(void *to, unsigned long from, size_t size, bool user);

/*
 * Reads a user page that is not mapped yet from the page cache, as a child's constants are after
 * fork(). Only where the hooked code had interrupts on, and so holds no lock that this can need.
 */
bool kt_read_nofault_unmapped(void *to, unsigned long from, size_t size);

#endif
