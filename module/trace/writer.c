// SPDX-License-Identifier: GPL-2.0
/* Builds the events of entries and returns, and sends them to the ring or to a pending tree. */
#include "core/clock.h"
#include "core/event.h"
#include "core/ring.h"
#include "core/rule.h"
#include "core/session.h"
#include "core/unwritten.h"
#include "trace/backlog.h"
#include "trace/errors.h"
#include "trace/fetch.h"
#include "trace/pending.h"
#include "trace/source.h"
#include "trace/user_stack.h"
#include "trace/writer.h"

static u32 head_of(const struct kt_call *call, enum ktrail_type type, u32 label)
{
	return KTRAIL_HEAD(type, call->fetch.source->origin.context, *call->depth, label);
}

static bool write(const struct kt_call *call, const struct kt_event *event)
{
	if (unlikely(call->own_lane))
		return kt_ring_write(call->ring, call->cpu->shadow, event);
	return kt_backlog_write(call->ring, call->cpu->shadow, event);
}

static __always_inline struct kt_event *describe_entry(const struct kt_call *call, bool stack)
{
	const struct kt_source *source = call->fetch.source;
	const bool kernel_stack = stack && source->origin.slot;
	struct kt_event *event = call->cpu->scratch;

	kt_event_init(event,
		      head_of(call, kernel_stack ? KTRAIL_TYPE_ENTRY_STACK : KTRAIL_TYPE_ENTRY,
			      call->label),
		      0, 0);
	if (kernel_stack)
		event->stack = kt_origin_stack(&source->origin, call->rule, call->cpu->shadow);
	if (stack && kt_source_in_task(source))
		kt_event_add_user_stack(event,
					kt_user_stack(call->ring, call->rule, source->origin.moment,
						      (void *)event->body));
	if (call->fetch.program)
		event->size += kt_fetch_values(&call->fetch, KTRAIL_PART_ENTRY,
					       (void *)event->body + event->size);
	return event;
}

static bool deliver_entry(struct kt_call *call)
{
	const struct kt_rule *rule = call->rule;
	const bool stack = *call->depth < rule->stack_depths &&
			   (call->root || rule->stack_depths > 1);
	/* A call whose callers turn out unwanted is shown by itself. */
	const bool spare = !stack && call->root && rule->stack_depths && rule->filters_results &&
			   call->fetch.source->words && !call->fetch.source->instant;
	struct kt_event *event = describe_entry(call, stack || spare);

	event->flags = spare ? KT_EVENT_SPARE_STACK : 0;
	event->time = call->start = kt_clock();
	if (call->fetch.source->instant) {
		event->flags = KT_EVENT_INSTANT;
		if (kt_pending_write(call->ring, call->cpu->shadow, event))
			return true;
	} else if (kt_call_will_be_pending(call)) {
		call->entry_offset = kt_pending_enter(call->ring, call->cpu->shadow, event,
						      kt_rule_due(rule, event->time));
		return call->entry_offset;
	} else if (write(call, event)) {
		return true;
	}
	kt_ring_drop(call->ring, call->cpu->shadow, KTRAIL_LOSS_RING);
	return false;
}

/* A call that may yet be discarded is charged to the budget at its return. */
enum kt_written kt_write_entry(struct kt_call *call)
{
	struct kt_rule *rule = call->rule;
	const bool instant = call->fetch.source->instant, outermost = call->root && !*call->depth;
	const bool counts = rule->limited && outermost;

	if (instant && outermost && rule->decided_at_return)
		return KT_UNWANTED;
	if (counts && (rule->decided_at_return ? kt_rule_spent(rule) : !kt_rule_take(rule)))
		return KT_UNWANTED;
	if (deliver_entry(call)) {
		*call->depth += !instant;
		return KT_WRITTEN;
	}
	if (counts && !rule->decided_at_return)
		kt_rule_give_back(rule);
	return KT_DROPPED;
}

void kt_write_late_entry(const struct kt_call *call, bool stack)
{
	struct kt_event *event = describe_entry(call, stack);

	event->time = call->start;
	if (!kt_ring_write_late(call->ring, call->cpu->shadow, event))
		kt_ring_drop(call->ring, call->cpu->shadow, KTRAIL_LOSS_RING);
	++*call->depth;
}

static bool is_wanted(const struct kt_call *call, u32 how, u64 now)
{
	struct kt_rule *rule = call->rule;

	if (!rule || !rule->decided_at_return)
		return rule;
	if (!call->root)
		return !rule->errors || kt_fetch_error(&call->fetch);
	return how == KT_RETURNED &&
	       kt_rule_keeps(rule, &call->fetch, kt_duration(call->start, now)) &&
	       (!rule->limited || *call->depth || kt_rule_take(rule));
}

static void end_callee_in_errors(const struct kt_call *call, struct kt_pending *pending,
				 struct kt_call_data *caller, struct kt_event *event)
{
	struct kt_chain_pool *pool = call->ring->session->chain_pool;
	const bool whole = call->linked || kt_fetch_error(&call->fetch);

	kt_errors_add_call_site(kt_chain_event(pool, call->entry_offset), call->rule,
				*call->fetch.source->origin.slot);
	if (!whole) {
		kt_chain_cut_after(pool, &pending->chain, call->entry_offset);
		pending->gap = false;
	}
	event->size = kt_fetch_values(&call->fetch, KTRAIL_PART_RETURN, event->body);
	kt_pending_leave(call->ring, call->cpu->shadow, call->entry_offset, event, false);
	if (whole || pending->gap)
		kt_chain_event(pool, caller->entry_offset)->last_calls = 0;
	else
		kt_errors_count(pool, pending, caller, call->entry_offset);
}

/*
 * An unwanted call stays in the tree, marked, only if a call that it made is wanted. One that leads
 * to a hand-off shares the fate of the call around it.
 */
static void decide(struct kt_call *call, struct kt_pending *pending, u32 how,
		   struct kt_event *event)
{
	struct kt_call_data *caller = NULL;
	bool wanted;

	if (call->rule && call->rule->errors && call->data && !call->root && pending->open > 1)
		caller = kt_errors_caller(&call->cpu->shadow->data_stack, call->data);
	if (caller) {
		end_callee_in_errors(call, pending, caller, event);
		return;
	}
	call->start = kt_chain_event(call->ring->session->chain_pool, call->entry_offset)->time;
	wanted = is_wanted(call, how, event->time);
	if (wanted || (call->linked && call->rule && (!call->root || pending->open > 1)))
		event->size = kt_fetch_values(&call->fetch, KTRAIL_PART_RETURN, event->body);
	else if (pending->wanted >= call->start)
		event->flags = KT_EVENT_UNWANTED;
	else
		event = NULL;
	kt_pending_leave(call->ring, call->cpu->shadow, call->entry_offset, event,
			 wanted && call->root);
}

/* Ends the innermost open call of the lane. @how is KT_RETURNED or an enum ktrail_untimed. */
void kt_write_return(struct kt_call *call, u32 how)
{
	struct kt_pending *pending = &call->cpu->shadow->pending[call->ring->session->id];
	struct kt_event *event = call->cpu->scratch;

	--*call->depth;
	kt_event_init(event,
		      how == KT_RETURNED ? head_of(call, KTRAIL_TYPE_RETURN, call->label) :
					   head_of(call, KTRAIL_TYPE_UNTIMED, how),
		      0, kt_clock());
	/* A pending tree has this call as its innermost; without one, the entry was kept. */
	if (call->entry_offset && pending->open) {
		decide(call, pending, how, event);
		return;
	}
	if (how == KT_RETURNED && call->fetch.program)
		event->size = kt_fetch_values(&call->fetch, KTRAIL_PART_RETURN, event->body);
	if (!write(call, event))
		kt_ring_drop(call->ring, call->cpu->shadow, KTRAIL_LOSS_RETURN);
}
