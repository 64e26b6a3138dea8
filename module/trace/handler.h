/* SPDX-License-Identifier: GPL-2.0 */
/* Rules that record nothing, and call another module's handlers. Inside kt_cpu_enter(). */
#ifndef KT_TRACE_HANDLER_H
#define KT_TRACE_HANDLER_H

#include "core/call_data.h"
#include "core/shadow.h"
#include "include/ktrail/hook.h"
#include "trace/slow_path.h"

void kt_handler_enter(struct kt_entry *entry, const struct kt_rule *rule);
void kt_handler_leave(struct kt_cpu *cpu, const struct kt_rule *rule,
		      const struct kt_call_data *data, enum ktrail_context context,
		      const unsigned long *slot);

static inline void kt_handler_miss(const struct kt_rule *rule)
{
	atomic_long_inc(&rule->handlers->missed);
}

#endif
