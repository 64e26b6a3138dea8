/* SPDX-License-Identifier: GPL-2.0 */
/* Reads memory that may not be there, with interrupts off. */
#ifndef KT_CORE_NOFAULT_H
#define KT_CORE_NOFAULT_H

#include <linux/types.h>

/* Never faults or touches a device. @size is a page at most; @user allows the current task's. */
bool kt_read_nofault(void *to, unsigned long from, size_t size, bool user);

/*
 * Reads a user page that is not mapped yet from the page cache, as a child's constants are after
 * fork(). Only where the hooked code had interrupts on, and so holds no lock that this can need.
 */
bool kt_read_nofault_unmapped(void *to, unsigned long from, size_t size);

#endif
