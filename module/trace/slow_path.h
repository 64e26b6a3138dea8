/* SPDX-License-Identifier: GPL-2.0 */
/* The slow path, which can record any call. */
#ifndef KT_TRACE_SLOW_PATH_H
#define KT_TRACE_SLOW_PATH_H

#include "core/cpu.h"
#include "core/rule.h"
#include "core/shadow.h"
#include "trace/fetch.h"
#include "trace/hooks.h"

/* A call that is being entered, by a task that has a shadow stack. */
struct kt_entry {
	struct kt_cpu *cpu;
	const struct kt_hook *hook;
	struct kt_source source;
	u32 targets; /* the rules that want it for itself, and not as a callee */
	u32 taken; /* those that want it whoever makes it, since it is work that they follow */
	u32 sessions; /* those that need its return */
	u8 data_count; /* how many its frame will have */
};

/* Rules that record the calls of kernel functions. */
extern const struct kt_rule_kind kt_calls_kind;

/*
 * What most kinds' on_entry() start with. Fills in @fetch, and returns whether the call gets past the
 * rule's exclusions, depth and condition.
 */
bool kt_slow_admit(struct kt_entry *entry, const struct kt_rule *rule, struct kt_fetch *fetch);

/* Call data for the frame that the entry will get, or NULL after counting the loss. */
struct kt_call_data *kt_slow_push_data(struct kt_entry *entry, const struct kt_rule *rule,
				       u32 size);

/* The operations of kt_calls_kind. */
bool kt_slow_record(struct kt_entry *entry, struct kt_rule *rule);
enum kt_fast_path kt_calls_fast_path(const struct kt_rule *rule, bool callees);

/* Tells the rules of the return, and pops the frame's call data. */
void kt_slow_leave(struct kt_cpu *cpu, const struct kt_frame *frame,
		   const struct kt_source *source);

#endif
