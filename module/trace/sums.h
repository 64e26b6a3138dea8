/* SPDX-License-Identifier: GPL-2.0 */
/* Latency sums: durations added up in the session's table, with no record of any call. */
#ifndef KT_TRACE_SUMS_H
#define KT_TRACE_SUMS_H

#include "core/call_data.h"
#include "core/ring.h"
#include "trace/fetch.h"
#include "trace/slow_path.h"
#include "unwind/unwind.h"

void kt_sums_enter(struct kt_entry *entry, struct kt_rule *rule, struct kt_fetch *fetch);
void kt_sums_leave(struct kt_cpu *cpu, struct kt_rule *rule, struct kt_call_data *data,
		   enum ktrail_context context, const unsigned long *slot);

static __always_inline u64 kt_sums_duration(const struct kt_call_data *data, u64 now)
{
	return max_t(s64, now - data->start, 0);
}

#endif
