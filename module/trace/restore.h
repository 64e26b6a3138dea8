/* SPDX-License-Identifier: GPL-2.0 */
/* Puts a task's real return addresses back while its calls are in flight. */
#ifndef KT_TRACE_RESTORE_H
#define KT_TRACE_RESTORE_H

#include "core/shadow.h"

/*
 * Each architecture's restore.c. Whether the real return addresses could all be put back, and doing
 * that, or nothing. The first is for the current task, and the second for one that is off its CPU.
 */
bool kt_arch_can_restore(const struct kt_shadow *shadow);
bool kt_arch_restore(const struct kt_shadow *shadow);

#endif
