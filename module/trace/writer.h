/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The one writer of entries and returns, for all calls that the fast path does not take. It decides
 * whether an event goes to the ring or to a pending tree, and whether a pending call is kept.
 */
#ifndef KT_TRACE_WRITER_H
#define KT_TRACE_WRITER_H

#include "core/ring.h"
#include "trace/fetch.h"

/* A call at its entry or its return, as one rule sees it. */
struct kt_call {
	struct kt_cpu *cpu; /* whose task has a shadow stack */
	struct kt_rule *rule; /* NULL at a return, if it has stopped or has nothing more to say */
	struct kt_ring *ring;
	struct kt_fetch fetch;
	u8 *depth; /* counts the open calls of its lane */
	u32 label;
	bool root; /* it is beneath no target of the rule's graph */
	bool work; /* it is handed-off work, which is kept if its cause is */
	bool linked; /* at its return: as KT_CALL_LINKED */
	bool own_lane; /* it does not queue behind the task's backlog */

	struct kt_call_data *data; /* at the return of a kernel function that has any */

	/* From the entry. The caller keeps the second for the return. */
	u64 start;
	u32 entry_offset; /* in the pending tree, or 0 */
};

enum kt_written {
	KT_WRITTEN,
	KT_DROPPED, /* and counted as lost */
	KT_UNWANTED, /* it is over the budget, or an instant outside any call that could be kept */
};

/* In place of an enum ktrail_untimed. */
#define KT_RETURNED KTRAIL_UNTIMED_REASONS

/* All inside kt_cpu_enter(). */
enum kt_written kt_write_entry(struct kt_call *call);
void kt_write_return(struct kt_call *call, u32 how);
/* For an entry that the caller has held back since @call->start. End with kt_ring_change_task(). */
void kt_write_late_entry(const struct kt_call *call, bool stack);

static inline bool kt_call_will_be_pending(const struct kt_call *call)
{
	return (call->root ? call->rule->decided_at_return : call->rule->errors && !call->work) ||
	       call->cpu->shadow->pending[call->rule->session].open;
}

/* At a return: whether the call's duration and result are what the rule asks for. */
static inline bool kt_rule_keeps(const struct kt_rule *rule, const struct kt_fetch *fetch,
				 u64 duration)
{
	if (duration < rule->threshold)
		return false;
	return !rule->filters_results ||
	       (fetch->source->words && (!rule->errors || kt_fetch_error(fetch)) &&
		kt_fetch_test(fetch, KTRAIL_PART_RETURN_IF));
}

#endif
