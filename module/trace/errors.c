// SPDX-License-Identifier: GPL-2.0
/* Keeps the rows of successful callees in a graph of errors short. */
#include "trace/errors.h"

/* Little else is expected among so few calls, and interrupts are off. */
#define MOST_EVENTS (4 * KT_MOST_LAST_CALLS)

/* Time off the CPU goes with the calls around it. Anything else is not ours to remove. */
static bool is_removable(const struct kt_event *event)
{
	if (kt_event_is_call(event))
		return kt_event_is_return(event) || event->flags & KT_EVENT_CALLEE;
	return KTRAIL_HEAD_KIND(event->head) == KTRAIL_KIND_OFF_CPU;
}

/* Returns how many callees are left in the row; 0 starts a new one. */
u16 kt_errors_trim(struct kt_chain_pool *pool, struct kt_pending *pending,
		   struct kt_call_data *caller)
{
	u32 spare = KT_MOST_LAST_CALLS - KTRAIL_LAST_CALLS, at = caller->last_calls, steps;

	for (steps = 0; spare; steps++) {
		const struct kt_event *event = kt_chain_event(pool, at);

		spare -= kt_event_is_return(event);
		at = kt_chain_after(pool, at);
		if (!at || !is_removable(event) || steps == MOST_EVENTS)
			return 0;
	}
	caller->last_calls = kt_chain_remove(pool, &pending->chain, caller->last_calls, at);
	return KTRAIL_LAST_CALLS;
}
