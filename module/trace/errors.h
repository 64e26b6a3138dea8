/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Graphs of errors. A callee that fails stays whole in the pending tree. One that succeeds stays
 * without its own callees, for as long as it is among its caller's last, since it may tell why that
 * one fails next. The reader chooses what to show of those.
 */
#ifndef KT_TRACE_ERRORS_H
#define KT_TRACE_ERRORS_H

#include "core/call_data.h"
#include "core/chain.h"
#include "core/shadow.h"
#include "unwind/unwind.h"

/* Once a call has this many successful callees in a row, all but KTRAIL_LAST_CALLS are removed. */
#define KT_MOST_LAST_CALLS 15

/* All inside kt_cpu_enter(). */
u16 kt_errors_trim(struct kt_chain_pool *pool, struct kt_pending *pending,
		   struct kt_call_data *caller);

static inline bool kt_program_gives_only_result(const struct kt_program *program)
{
	return program->only_words[KTRAIL_PART_RETURN] &&
	       program->parts[KTRAIL_PART_RETURN] + 2 == program->parts[KTRAIL_PART_RETURN + 1];
}

/* The call around @data in a tree that has more than one open; NULL if it is another rule's. */
static __always_inline struct kt_call_data *kt_errors_caller(struct kt_data_stack *data_stack,
							     const struct kt_call_data *data)
{
	struct kt_call_data *caller = kt_call_data_below(data_stack, data);

	while (caller && (!(caller->flags & KT_CALL_RECORDED) || caller->session != data->session))
		caller = kt_call_data_below(data_stack, caller);
	return caller && caller->serial == data->serial && caller->entry_offset ? caller : NULL;
}

/* Marks a callee's entry as one, with the address that it returns to. */
static __always_inline void kt_errors_add_call_site(struct kt_event *entry,
						    const struct kt_rule *rule, unsigned long ip)
{
	entry->flags |= KT_EVENT_CALLEE;
	if (KTRAIL_HEAD_TYPE(entry->head) != KTRAIL_TYPE_ENTRY || ip == KT_TRAMPOLINE)
		return;
	entry->stack = kt_arch_call_site(rule->stacks, ip);
	if (entry->stack)
		entry->head += KTRAIL_TYPE_ENTRY_STACK - KTRAIL_TYPE_ENTRY;
}

/* The callee with the entry at @offset has succeeded, and is the end of the tree. */
static __always_inline void kt_errors_count(struct kt_chain_pool *pool, struct kt_pending *pending,
					    struct kt_call_data *caller, u32 offset)
{
	u16 *count = &kt_chain_event(pool, caller->entry_offset)->last_calls;

	if (!(*count)++)
		caller->last_calls = offset;
	else if (unlikely(*count == KT_MOST_LAST_CALLS))
		*count = kt_errors_trim(pool, pending, caller);
}

#endif
