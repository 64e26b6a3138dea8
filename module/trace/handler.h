/* SPDX-License-Identifier: GPL-2.0 */
/* Rules that record nothing, and call another module's handlers. Inside kt_cpu_enter(). */
#ifndef KT_TRACE_HANDLER_H
#define KT_TRACE_HANDLER_H

#include "core/rule.h"
#include "include/ktrail/hook.h"

extern const struct kt_rule_kind kt_handlers_kind;

static inline void kt_handler_miss(const struct kt_rule *rule)
{
	atomic_long_inc(&rule->handlers->missed);
}

#endif
