/* SPDX-License-Identifier: GPL-2.0 */
/* Latency sums: durations added up in the session's table, with no record of any call. */
#ifndef KT_TRACE_SUMS_H
#define KT_TRACE_SUMS_H

#include "core/rule.h"
#include "trace/slow_path.h"

extern const struct kt_rule_kind kt_sums_kind;

/* Inside kt_cpu_enter(). At the entry: call data with the key so far, or NULL. */
struct kt_call_data *kt_sum_begin(struct kt_entry *entry, struct kt_rule *rule,
				  struct kt_fetch *fetch);
struct ktrail_key *kt_sum_key(struct kt_call_data *data, const struct kt_fetch *fetch);

/* At the return. The first completes the key, and returns its length in words or 0. */
u32 kt_sum_end(struct kt_cpu *cpu, struct kt_ring *ring, const struct kt_fetch *fetch,
	       const struct ktrail_key *key);
void kt_sum_add(struct kt_ring *ring, struct kt_rule *rule, struct ktrail_key *key, u32 words,
		u64 duration);

#endif
