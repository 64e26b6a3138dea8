/* SPDX-License-Identifier: GPL-2.0 */
/* Tells rules of the kernel's allocations, through their kinds' on_allocation(). */
#ifndef KT_TRACE_ALLOCATIONS_H
#define KT_TRACE_ALLOCATIONS_H

#include "core/rule.h"

/* Under kt_lock. */
int kt_allocations_start(const struct kt_rule *rule);
void kt_allocations_stop(const struct kt_rule *rule);

/* Outside the section, for what the allocators' tracepoints miss. */
void kt_allocations_report(const void *address, u64 size, u16 key_flags,
			   const struct kt_origin *origin);

#endif
