// SPDX-License-Identifier: GPL-2.0
/* Filters calls and samples for a view: pairs the events, and passes on those of the kept calls. */
#include "views/filter.h"

#include "base/alloc.h"
#include "base/message.h"
#include "model/call_log.h"
#include "model/pairing.h"
#include "views/brief.h"
#include "views/filter_rules.h"

/* The mark of a call, and of its hand-offs. */
enum {
	KEPT,
	DEEP, /* left out with its callees, and their hand-offs become its caller's */
	ABOVE, /* not wanted itself, but its callees may be */
	DROPPED, /* with all its callees; the work that they hand off is judged by itself */
	EXCLUDED /* with that work too */
};

struct open_call {
	uint64_t debt; /* cost that has yet to come off its self time */
	uint64_t start; /* on the view's clock, but not cut to the range */
	uint64_t serial; /* the view's; 0 until the entry is passed */
	uint32_t
		shown; /* the function of this call or, if it is hidden, of the nearest that is not */
	uint16_t depth; /* as the view sees it */
	uint16_t base; /* the depth from which --depth counts: that of the work it is part of */
	bool hidden; /* it is kept but not passed on, and its callees take its place */
};

/* An entry is pending until its call is long enough to be kept; what follows it waits too. */
struct pending {
	struct event event;
	struct values values;
	uint64_t due;
	uint64_t serial;
	size_t level; /* its call's place among the lane's open ones */
	uint32_t link; /* of the work that the entry begins, or 0 */
	uint32_t link_task; /* that handed it off, or 0 */
};

struct filtered_thread {
	ARRAY(struct open_call) calls[CONTEXTS];
	ARRAY(struct pending) pending;
	size_t released;
	uint64_t time; /* the source's, at the latest event */
	uint64_t lag;
};

struct view_filter {
	struct pairing pairing;
	struct sink *view;
	const struct filter_options *options;
	struct filter_rules rules;
	uint64_t cost_inside;
	uint64_t cost_outside;
	uint64_t entries; /* that were passed */
	uint32_t link; /* of the work that is about to begin */
	uint32_t brief; /* the verdict on the call that is being entered */
	bool offered; /* a call or a sample */
	bool passed;
	int status;
};

static struct view_filter *filter_of(struct pairing *pairing)
{
	return container_of(pairing, struct view_filter, pairing);
}

static struct open_call *state_of(const struct lane *neighbour, const struct call *call)
{
	struct filtered_thread *thread = neighbour->thread->view;

	return array_slot(&thread->calls[call->context],
			  call - lane_of(neighbour, call)->open.items);
}

static void pass(struct view_filter *filter, const struct event *event)
{
	filter->passed |= event->kind == EVENT_ENTRY || event->kind == EVENT_SAMPLE;
	if (!filter->status)
		filter->status = filter->view->events(filter->view, event, 1);
}

static void pass_clipped(struct view_filter *filter, struct event event,
			 const struct values *values)
{
	if (filter->options->clip)
		event.time = MIN(MAX(event.time, filter->rules.since), filter->rules.until);
	if (values->size)
		event.values = values;
	pass(filter, &event);
}

/* The task's thread, if some of its events wait. */
static struct filtered_thread *backlog_of(struct view_filter *filter, uint32_t task)
{
	const struct pairing *pairing = &filter->pairing;
	const struct thread *thread =
		task ? threads_find(&pairing->threads, catalog_task(pairing->catalog, task)->key) :
		       NULL;
	struct filtered_thread *view = thread ? thread->view : NULL;

	return view && view->released < view->pending.count ? view : NULL;
}

/* It must not overtake the hand-off, which `task` made. */
static void pass_fate(struct view_filter *filter, uint32_t task, uint32_t link, enum fate fate,
		      uint32_t other)
{
	struct filtered_thread *thread = backlog_of(filter, task);
	struct event event = { .kind = EVENT_FATE, .fate = fate, .link = link, .other = other };

	if (thread)
		array_push(&thread->pending, (struct pending){ event });
	else
		pass(filter, &event);
}

static void release_next(struct view_filter *filter, struct filtered_thread *thread);

/* The calls that made a hand-off began before its work, so they are due once the work is. */
static void announce_work(struct view_filter *filter, const struct pending *entry)
{
	struct filtered_thread *cause = backlog_of(filter, entry->link_task);
	struct event work = { entry->event.time,
			      entry->event.task,
			      entry->event.cpu,
			      .kind = EVENT_WORK,
			      .context = entry->event.context,
			      .link = entry->link };

	for (size_t i = cause ? cause->released : 0; cause && i < cause->pending.count; i++) {
		const struct event *event = &cause->pending.items[i].event;

		if (event->kind == EVENT_HANDOFF && event->link == entry->link) {
			while (cause->released <= i)
				release_next(filter, cause);
			break;
		}
	}
	pass_clipped(filter, work, &(struct values){ 0 });
}

static void release_next(struct view_filter *filter, struct filtered_thread *thread)
{
	const struct pending *pending = &thread->pending.items[thread->released++];

	if (unlikely(pending->link))
		announce_work(filter, pending);
	pass_clipped(filter, pending->event, &pending->values);
	if (pending->event.kind == EVENT_ENTRY)
		thread->calls[pending->event.context].items[pending->level].serial =
			++filter->entries;
}

static void release(struct view_filter *filter, struct filtered_thread *thread, uint64_t time)
{
	while (thread->released < thread->pending.count) {
		if (thread->pending.items[thread->released].due > time)
			return;
		release_next(filter, thread);
	}
	thread->released = thread->pending.count = 0;
}

/* False if the call's entry has gone to the view. */
static bool withdraw(struct view_filter *filter, struct filtered_thread *thread,
		     const struct call *call)
{
	for (size_t i = thread->pending.count; i-- > thread->released;) {
		struct pending *pending = &thread->pending.items[i];
		uint32_t link = pending->link, task = pending->link_task;

		if (pending->serial != call->serial)
			continue;
		memmove(pending, pending + 1, (--thread->pending.count - i) * sizeof(*pending));
		if (link)
			pass_fate(filter, task, link, FATE_FILTERED, 0);
		return true;
	}
	return false;
}

/* The time since the thread's latest event counts as @payer's own. Returns the view's time. */
static uint64_t advance(struct filtered_thread *thread, struct open_call *payer, uint64_t time)
{
	uint64_t paid = payer ? MIN(payer->debt, time - MIN(time, thread->time)) : 0;

	if (paid) {
		payer->debt -= paid;
		thread->lag += paid;
	}
	thread->time = MAX(thread->time, time);
	return time - MIN(time, thread->lag);
}

static uint16_t callee_depth(const struct open_call *caller)
{
	return caller->depth + !caller->hidden;
}

/* Work goes with the call that caused it, wherever it runs: in an interrupt too. */
static uint32_t judge_work(struct view_filter *filter, struct lane *lane, struct call *call)
{
	const struct call *parent = call_parent(lane, call);
	struct open_call *state = state_of(lane, call);

	if (filter_rules_exclude(&filter->rules, call->func))
		return EXCLUDED;
	if (call->start > filter->rules.until)
		return DROPPED;
	state->base = state->depth =
		parent && parent->mark == KEPT ? callee_depth(state_of(lane, parent)) : call->depth;
	return KEPT;
}

static uint32_t judge(struct view_filter *filter, struct lane *lane, struct call *call)
{
	const struct call *parent = call_parent(lane, call), *outer = call_outer(lane, call);
	const struct filter_options *options = filter->options;
	struct open_call *state = state_of(lane, call);
	struct filter_rules *rules = &filter->rules;

	if (parent && parent->mark >= DROPPED)
		return parent->mark;
	if (filter_rules_exclude(rules, call->func))
		return EXCLUDED;
	if (parent && parent->mark == DEEP)
		return DEEP;
	if (call->start > rules->until ||
	    (!parent && !filter_rules_admit(rules, call->task, call->cpu, call->context)))
		return DROPPED;
	if (parent && parent->mark == KEPT) {
		state->depth = callee_depth(state_of(lane, parent)) + call->depth - parent->depth -
			       1;
		state->base = state_of(lane, parent)->base;
	} else if (!options->functions.count) {
		state->depth = call->depth;
	} else if (!filter_rules_want(rules, call->func) && !(outer && outer->mark == KEPT)) {
		return ABOVE;
	}
	return options->depth && state->depth >= state->base + options->depth ? DEEP : KEPT;
}

/* The view learns of a link only if it was given the hand-off, or if nobody was. */
static void choose_work(struct view_filter *filter, struct lane *lane, struct call *call,
			struct pending *entry)
{
	const struct handoff *cause = pairing_cause(&filter->pairing, call);

	if (!cause) {
		call->mark = judge(filter, lane, call);
		entry->link = CAUSE_UNKNOWN;
	} else if (cause->mark > DEEP) {
		call->mark = cause->mark == EXCLUDED ? EXCLUDED : judge(filter, lane, call);
	} else {
		call->mark = judge_work(filter, lane, call);
		entry->link = filter->link;
		entry->link_task = cause->task;
		if (call->mark != KEPT)
			pass_fate(filter, cause->task, filter->link, FATE_FILTERED, 0);
	}
}

static struct event event_of(const struct lane *lane, const struct call *call, enum event_kind kind,
			     uint64_t time)
{
	return (struct event){
		.time = time,
		.task = call->task,
		.cpu = kind == EVENT_ENTRY ? call->cpu : call->return_cpu,
		.depth = state_of(lane, call)->depth,
		.kind = kind,
		.context = call->context,
	};
}

static void hide(struct view_filter *filter, struct lane *lane, struct call *call,
		 struct event *entry)
{
	const struct call *parent = call_parent(lane, call);
	struct open_call *state = state_of(lane, call);
	struct hider *hider = &filter->rules.hider;
	uint32_t caller = parent ? state_of(lane, parent)->shown : 0;

	state->hidden = hider_hides(hider, call, caller, filter->brief);
	state->shown = state->hidden ? caller : call->func;
	if (state->hidden)
		return;
	if (!caller)
		entry->stack = call_path(hider->catalog, lane->open.items, call);
	entry->stack = hider_stack(hider, entry->stack, call->func);
}

static void filter_enter(struct pairing *pairing, struct lane *lane, struct call *call)
{
	const struct call *parent = call_parent(lane, call), *outer = call_outer(lane, call);
	struct view_filter *filter = filter_of(pairing);
	struct filtered_thread *thread = lane->thread->view;
	struct pending pending = { .values = call->entry_values, .serial = call->serial };
	uint64_t time;

	if (!thread)
		thread = lane->thread->view = xcalloc(1, sizeof(*thread));
	*state_of(lane, call) = (struct open_call){ .debt = filter->cost_inside };
	if (outer)
		state_of(lane, outer)->debt += filter->cost_outside;
	time = advance(thread, outer ? state_of(lane, outer) : NULL, call->start);
	filter->offered = true;
	if (unlikely(call->cause))
		choose_work(filter, lane, call, &pending);
	else
		call->mark = judge(filter, lane, call);
	if (call->mark == KEPT) {
		pending.event = event_of(lane, call, EVENT_ENTRY, time);
		pending.event.func = call->func;
		pending.event.stack = call->stack;
		if (parent && parent->mark == ABOVE)
			pending.event.stack = call_path(pairing->catalog, lane->open.items, call);
		pending.due = MAX(time + filter->options->slower_than, filter->rules.since);
		pending.level = call - lane->open.items;
		state_of(lane, call)->start = time;
		if (filter->rules.hides)
			hide(filter, lane, call, &pending.event);
		if (!state_of(lane, call)->hidden)
			array_push(&thread->pending, pending);
	}
	release(filter, thread, time);
}

static void free_thread(struct pairing *pairing UNUSED, struct lane *lane)
{
	struct filtered_thread *thread = lane->thread->view;

	if (!thread)
		return;
	for (int context = 0; context < CONTEXTS; context++)
		array_free(&thread->calls[context]);
	array_free(&thread->pending);
	free(thread);
	lane->thread->view = NULL;
}

static void tell_log(struct view_filter *filter, const struct open_call *state,
		     const struct call *call, uint64_t end)
{
	struct log_whole whole = { state->start, call->duration ? end - MIN(end, state->start) : 0,
				   call_offcpu(call), call->outcome };

	if (filter->options->log &&
	    (state->start < filter->rules.since || end > filter->rules.until))
		call_log_set_whole(filter->options->log, state->serial, &whole);
}

static void filter_leave(struct pairing *pairing, struct lane *lane, struct call *call)
{
	struct filtered_thread *thread = lane->thread->view;
	struct view_filter *filter = filter_of(pairing);
	uint64_t time = advance(thread, state_of(lane, call), call->start + call->duration);
	bool last = lane->thread->open == 1;

	/* A crash is shown however soon it came. */
	release(filter, thread,
		outcome_is_crash(call->outcome) && time >= filter->rules.since ? UINT64_MAX : time);
	if (call->mark == KEPT && !state_of(lane, call)->hidden &&
	    !withdraw(filter, thread, call)) {
		struct event end = event_of(lane, call, EVENT_RETURN, time);

		tell_log(filter, state_of(lane, call), call, time);
		end.untimed = call_untimed(call);
		if (call->outcome == CALL_RETURNED || end.untimed ||
		    (filter->options->clip && call->duration && time > filter->rules.until))
			pass_clipped(filter, end, &call->return_values);
	}
	release(filter, thread, time);
	if (last && outcome_is_death(call->outcome)) {
		struct event exit = event_of(lane, call, EVENT_EXIT, time);

		exit.death = call->outcome - CALL_EXITED;
		pass_clipped(filter, exit, &(struct values){ 0 });
	}
	if (last)
		free_thread(pairing, lane);
}

static uint32_t shown_stack(struct view_filter *filter, uint32_t stack)
{
	return filter->rules.hides ? hider_stack(&filter->rules.hider, stack, 0) : stack;
}

/* `end` is the period's, on the view's clock. */
static void explain_wait(struct view_filter *filter, struct filtered_thread *thread,
			 uint32_t sleeper, const struct offcpu_period *period, uint64_t end)
{
	const struct waker *waker = &period->waker;
	struct event event = { end - MIN(end, period_runnable(period)),
			       waker->task,
			       waker->cpu,
			       .sleeper = sleeper,
			       .stack = shown_stack(filter, waker->stack),
			       .kind = EVENT_WOKEN,
			       .context = waker->context };

	if (waker->time)
		array_push(&thread->pending, (struct pending){ event });
	for (size_t i = 0; i < period->parts.count; i++) {
		const struct wait_part *part = &period->parts.items[i];

		event = (struct event){ end,
					part->task,
					.sleeper = sleeper,
					.stack = shown_stack(filter, part->stack),
					.kind = EVENT_WAIT_PART,
					.state = part->state,
					.weight = part->ns };
		array_push(&thread->pending, (struct pending){ event });
		event = (struct event){ end, part->behind, .sleeper = sleeper,
					.kind = EVENT_BEHIND };
		if (part->behind)
			array_push(&thread->pending, (struct pending){ event });
	}
}

static void filter_offcpu(struct pairing *pairing, struct lane *lane, struct call *call,
			  const struct offcpu_period *period)
{
	struct filtered_thread *thread = lane->thread->view;
	struct view_filter *filter = filter_of(pairing);
	uint64_t start = advance(thread, state_of(lane, call), period->start);
	uint64_t end = advance(thread, NULL, period->start + period->duration);
	struct event event = { .time = start, .task = period->task, .cpu = period->cpu };

	if (filter->options->all_waits ||
	    (end >= filter->rules.since && start <= filter->rules.until)) {
		event.kind = period->kind == OFF_BLOCKED ? EVENT_BLOCKED : EVENT_PREEMPTED;
		array_push(&thread->pending, (struct pending){ event });
		explain_wait(filter, thread, lane->thread->key, period, end);
		event.kind = EVENT_RESUMED;
		event.time = end;
		if (!period->unfinished)
			array_push(&thread->pending, (struct pending){ event });
	}
	release(filter, thread, end);
}

static void filter_handoff(struct pairing *pairing, struct lane *lane, struct call *call,
			   struct handoff *handoff)
{
	struct filtered_thread *thread = lane->thread->view;
	struct open_call *state = state_of(lane, call);
	uint64_t time = advance(thread, state, handoff->time);
	struct event event = { time,
			       handoff->task,
			       handoff->cpu,
			       .func = handoff->func,
			       .kind = EVENT_HANDOFF,
			       .context = call->context,
			       .via = handoff->via,
			       .link = handoff->link };

	handoff->mark = state->hidden && !state->shown ? ABOVE : call->mark;
	if (handoff->mark <= DEEP)
		array_push(&thread->pending, (struct pending){ event });
	release(filter_of(pairing), thread, time);
}

static void filter_fate(struct pairing *pairing, struct handoff *handoff, enum fate fate,
			const struct handoff *other)
{
	struct view_filter *filter = filter_of(pairing);

	if (handoff->mark > DEEP)
		return;
	if (handoff->batched)
		pass_fate(filter, handoff->task, handoff->link, FATE_BATCHED, 0);
	if (fate == FATE_RAN)
		filter->link = handoff->link;
	else
		pass_fate(filter, handoff->task, handoff->link, fate, other ? other->link : 0);
}

static void filter_sample(struct pairing *pairing, const struct event *event)
{
	struct event sample = *event;

	filter_of(pairing)->offered = true;
	if (filter_rules_keep_sample(&filter_of(pairing)->rules, &sample))
		pass(filter_of(pairing), &sample);
}

static void filter_latency_sum(struct pairing *pairing, const struct event *event)
{
	struct view_filter *filter = filter_of(pairing);
	struct hider *hider = &filter->rules.hider;
	struct event sum = *event;

	if (filter->rules.hides && sum.kind == EVENT_LATENCY_SUM && sum.func) {
		if (hider_func(hider, sum.func)->reason)
			return;
		sum.stack = hider_stack(hider, sum.stack, sum.func);
	}
	pass(filter, &sum);
}

static void filter_missing(struct pairing *pairing, struct lane *lane UNUSED,
			   const struct event *event)
{
	struct view_filter *filter = filter_of(pairing);
	const struct filter_rules *rules = &filter->rules;

	/* Nothing is known about the call of a lone return, so no option can choose it. */
	if (event->kind == EVENT_RETURN && filter_selects(filter->options))
		return;
	if (event->kind == EVENT_BREAK ||
	    (event->time >= rules->since && event->time <= rules->until &&
	     filter_rules_admit(rules, event->task, event->cpu, CONTEXT_TASK)))
		pass(filter, event);
}

static int filter_begin(struct pairing *pairing)
{
	struct view_filter *filter = filter_of(pairing);
	const struct run *run = pairing->run;

	filter_rules_init(&filter->rules, filter->options, run, pairing->catalog);
	if (filter->options->subtract_cost) {
		filter->cost_inside = run->cost_inside;
		filter->cost_outside = run->cost_whole - MIN(run->cost_whole, run->cost_inside);
		if (!run->cost_inside && !run->cost_whole)
			msg_warning("the tracer's cost was not measured, so nothing is subtracted");
	}
	return filter->view->begin(filter->view, run, pairing->catalog);
}

static int filter_status(struct pairing *pairing)
{
	return filter_of(pairing)->status;
}

static int filter_idle(struct pairing *pairing)
{
	return filter_status(pairing) ?: filter_of(pairing)->view->idle(filter_of(pairing)->view);
}

static int filter_end(struct pairing *pairing)
{
	struct view_filter *filter = filter_of(pairing);
	struct buffer rules = { 0 };

	if (filter->offered && !filter->passed) {
		filter_describe(filter->options, &rules);
		msg_status("nothing is left after filtering: %s", buffer_string(&rules));
		buffer_free(&rules);
	}
	hider_report(&filter->rules.hider);
	return filter->status ?: filter->view->end(filter->view);
}

static void filter_destroy(struct pairing *pairing)
{
	struct view_filter *filter = filter_of(pairing);

	filter->view->destroy(filter->view);
	pairing_visit(pairing, free_thread);
	filter_rules_free(&filter->rules);
	free(filter);
}

struct sink *filter_sink_new(struct sink *view, const struct filter_options *options)
{
	static const struct pairing_ops ops = {
		.begin = filter_begin,
		.enter = filter_enter,
		.leave = filter_leave,
		.offcpu = filter_offcpu,
		.handoff = filter_handoff,
		.fate = filter_fate,
		.sample = filter_sample,
		.latency_sum = filter_latency_sum,
		.missing = filter_missing,
		.status = filter_status,
		.idle = filter_idle,
		.end = filter_end,
		.destroy = filter_destroy,
	};
	struct view_filter *filter;
	struct sink *sink;

	if (!filter_selects(options) && !options->subtract_cost)
		return view;
	filter = xcalloc(1, sizeof(*filter));
	filter->view = view;
	filter->options = options;
	sink = pairing_init(&filter->pairing, &ops);
	if (options->hide.brief.groups.count)
		sink = brief_sink_new(sink, &filter->rules.hider, &filter->brief);
	return sink;
}
