// SPDX-License-Identifier: GPL-2.0
/* Pairs entries with returns, by lane and depth. */
#include "model/pairing.h"

#include "base/alloc.h"

static struct pairing *pairing_of(struct sink *sink)
{
	return container_of(sink, struct pairing, sink);
}

static void end_period(struct pairing *pairing, struct thread *thread, uint64_t time)
{
	struct offcpu_period *period = &thread->period;
	struct call *call = thread_innermost(thread);

	thread->is_offcpu = false;
	period->duration = time - MIN(time, period->start);
	wait_parts_fit(&period->parts, period->duration);
	call->off[period->kind] += period->duration;
	call->self_off[period->kind] += period->duration;
	if (pairing->ops->offcpu)
		pairing->ops->offcpu(pairing, &thread->lanes[call->context], call, period);
}

/* Any event of a thread shows that it runs again. */
static inline void advance(struct pairing *pairing, struct thread *thread, uint64_t time)
{
	if (unlikely(thread->is_offcpu))
		end_period(pairing, thread, time);
	thread->latest = MAX(thread->latest, time);
}

static void on_departure(struct pairing *pairing, struct thread *thread, const struct event *event)
{
	/* A long sleep is marked while it lasts, and again at its end. */
	if (thread->is_offcpu && thread->left_at == event->time)
		return;
	advance(pairing, thread, event->time);
	thread->is_offcpu = true;
	thread->left_at = event->time;
	/* A few calls run after the switch has begun. */
	thread->period = (struct offcpu_period){
		.start = thread->latest,
		.parts = { thread->period.parts.items, 0, thread->period.parts.capacity },
		.task = event->task,
		.cpu = event->cpu,
		.kind = event->kind == EVENT_BLOCKED ? OFF_BLOCKED : OFF_PREEMPTED,
	};
}

static void fit(uint64_t parts[OFFCPU_KINDS], uint64_t whole)
{
	parts[OFF_BLOCKED] = MIN(parts[OFF_BLOCKED], whole);
	parts[OFF_PREEMPTED] = MIN(parts[OFF_PREEMPTED], whole - parts[OFF_BLOCKED]);
}

/* The time of a call whose length is unknown counts as its caller's own. */
static void settle_offcpu(struct lane *lane, struct call *call)
{
	struct call *outer = call_outer(lane, call);

	for (int kind = 0; outer && kind < OFFCPU_KINDS; kind++) {
		outer->off[kind] += call->off[kind];
		if (!call->duration)
			outer->self_off[kind] += call->self_off[kind];
	}
	fit(call->off, call->duration);
	fit(call->self_off, call->self);
}

/* @time is 0 if it is not known. */
static void leave(struct pairing *pairing, struct thread *thread, struct lane *lane,
		  enum outcome outcome, uint64_t time)
{
	struct call *call = array_last(&lane->open);

	call->outcome = outcome;
	if (outcome != CALL_UNSURE && time > call->start) {
		call->duration = time - call->start;
		call->self = call->duration - MIN(call->duration, thread->covered - call->covered);
		thread->covered += call->self;
	}
	if (call_offcpu(call))
		settle_offcpu(lane, call);
	pairing->outcomes[outcome]++;
	pairing->ops->leave(pairing, lane, call);
	if (unlikely(pairing_cause(pairing, call)))
		links_release(&pairing->links, call->cause);
	if (call->entry_values.size)
		free((void *)call->entry_values.data);
	lane->open.count--;
	thread->open--;
}

static void leave_thread(struct pairing *pairing, struct thread *thread, enum outcome outcome,
			 uint64_t time)
{
	while (thread->open)
		leave(pairing, thread, &thread->lanes[thread_innermost(thread)->context], outcome,
		      time);
	threads_retire_if_idle(&pairing->threads, thread);
}

static void lose_return(struct pairing *pairing, struct thread *thread, struct lane *lane)
{
	pairing->returns_missed++;
	leave(pairing, thread, lane, CALL_RETURN_LOST, 0);
}

/* Interrupts that began inside a call cannot outlast it. */
static void unwind_interrupts(struct pairing *pairing, struct thread *thread, struct lane *lane)
{
	const struct call *call = array_last(&lane->open), *inner;

	while (thread->open != lane->open.count && (inner = thread_innermost(thread)) != call &&
	       inner->start >= call->start)
		lose_return(pairing, thread, &thread->lanes[inner->context]);
}

/* The calls from this depth on are over, though their returns were not seen. */
static void unwind(struct pairing *pairing, struct thread *thread, struct lane *lane,
		   uint32_t depth)
{
	while (lane->open.count && array_last(&lane->open)->depth >= depth) {
		unwind_interrupts(pairing, thread, lane);
		lose_return(pairing, thread, lane);
	}
}

static void on_missing(struct pairing *pairing, struct thread *thread, const struct event *event)
{
	struct lane *lane = thread ? &thread->lanes[event->context] : NULL;

	/* The entry that was to begin the work may be what is missing. */
	if (thread)
		thread->work = 0;
	if (pairing->ops->missing)
		pairing->ops->missing(pairing, lane && lane->open.count ? lane : NULL, event);
}

/* Returns the hand-off's place. */
static uint32_t settle(struct pairing *pairing, struct handoff *handoff, enum fate fate,
		       const struct handoff *other)
{
	if (pairing->ops->fate)
		pairing->ops->fate(pairing, handoff, fate, other);
	return links_take(&pairing->links, handoff);
}

static void give_up(struct pairing *pairing, struct handoff *handoff)
{
	if (handoff && handoff->link)
		links_release(&pairing->links, settle(pairing, handoff, FATE_UNKNOWN, NULL));
}

static NOINLINE void on_handoff(struct pairing *pairing, struct thread *thread,
				const struct event *event)
{
	struct lane *lane = &thread->lanes[event->context];
	struct handoff *handoff;
	struct call *call;

	if (!lane->open.count || !event->link)
		return;
	advance(pairing, thread, event->time);
	give_up(pairing,
		links_find(&pairing->links, event->link) ?: links_surplus(&pairing->links));
	call = array_last(&lane->open);
	handoff = links_add(&pairing->links, &(struct handoff){ .time = event->time,
								.caller = call->serial,
								.link = event->link,
								.caller_func = call->func,
								.func = event->func,
								.task = event->task,
								.cpu = event->cpu,
								.via = event->via });
	if (pairing->ops->handoff)
		pairing->ops->handoff(pairing, lane, call, handoff);
}

static NOINLINE void on_fate(struct pairing *pairing, const struct event *event)
{
	struct links *links = &pairing->links;
	struct handoff *handoff = links_find(links, event->link);
	const struct handoff *other = event->fate == FATE_MERGED ? links_find(links, event->other) :
								   NULL;

	if (handoff && event->fate == FATE_BATCHED)
		handoff->batched = true;
	else if (handoff)
		links_release(links, settle(pairing, handoff, event->fate, other));
}

static NOINLINE void begin_work(struct pairing *pairing, struct thread *thread, struct call *call)
{
	struct handoff *handoff = links_find(&pairing->links, thread->work);

	call->cause = handoff ? settle(pairing, handoff, FATE_RAN, NULL) : CAUSE_UNKNOWN;
	thread->work = 0;
}

static NOINLINE void on_explanation(struct pairing *pairing, const struct event *event)
{
	struct thread *sleeper = threads_find(&pairing->threads, event->sleeper);

	if (sleeper && sleeper->is_offcpu)
		period_explain(&sleeper->period, event);
}

static void on_entry(struct pairing *pairing, struct thread *thread, const struct event *event)
{
	struct lane *lane = &thread->lanes[event->context];

	advance(pairing, thread, event->time);
	unwind(pairing, thread, lane, event->depth);
	array_push(&lane->open,
		   (struct call){
			   .start = event->time,
			   .covered = thread->covered,
			   .serial = ++pairing->entries,
			   .entry_values = event->values ? values_copy(*event->values) :
							   (struct values){ 0 },
			   .func = event->func,
			   .stack = event->stack,
			   .task = event->task,
			   .cpu = event->cpu,
			   .return_cpu = event->cpu,
			   .depth = event->depth,
			   .context = event->context,
		   });
	thread->open++;
	lane->gaps = pairing->gaps;
	if (unlikely(thread->work))
		begin_work(pairing, thread, array_last(&lane->open));
	if (pairing->ops->enter)
		pairing->ops->enter(pairing, lane, array_last(&lane->open));
}

static void on_return(struct pairing *pairing, struct thread *thread, const struct event *event)
{
	struct lane *lane = &thread->lanes[event->context];

	advance(pairing, thread, event->time);
	unwind(pairing, thread, lane, event->depth + 1);
	lane->gaps = pairing->gaps;
	if (lane->open.count && array_last(&lane->open)->depth == event->depth) {
		unwind_interrupts(pairing, thread, lane);
		array_last(&lane->open)->return_cpu = event->cpu;
		if (event->values)
			array_last(&lane->open)->return_values = *event->values;
		if (unlikely(event->untimed))
			leave(pairing, thread, lane,
			      CALL_ENTRY_ONLY + event->untimed - UNTIMED_ENTRY_ONLY, 0);
		else
			leave(pairing, thread, lane, CALL_RETURNED, event->time);
	} else {
		on_missing(pairing, thread, event);
	}
	threads_retire_if_idle(&pairing->threads, thread);
}

/* Returns that the source says it dropped, and that no call has been found to lack. */
static uint64_t returns_unexplained(const struct pairing *pairing)
{
	uint64_t dropped = pairing->run->lost[LOSS_RETURN];

	return dropped - MIN(dropped, pairing->returns_missed);
}

static void on_exit_event(struct pairing *pairing, struct thread *thread, const struct event *event)
{
	const struct lane *lane = &thread->lanes[thread_innermost(thread)->context];
	bool unsure = event->death == DEATH_EXIT && lane->gaps != pairing->gaps &&
		      returns_unexplained(pairing);

	advance(pairing, thread, event->time);
	leave_thread(pairing, thread, unsure ? CALL_UNSURE : CALL_EXITED + event->death,
		     event->time);
}

void pairing_visit(struct pairing *pairing, void (*visit)(struct pairing *, struct lane *))
{
	struct lane **list = threads_list_lanes(&pairing->threads);

	for (struct lane **lane = list; *lane; lane++)
		visit(pairing, *lane);
	free(list);
}

static void leave_all(struct pairing *pairing, enum outcome outcome, uint64_t time)
{
	struct lane **list = threads_list_lanes(&pairing->threads);

	for (struct lane **lane = list; *lane; lane++) {
		struct thread *thread = (*lane)->thread;

		if (!thread->open)
			continue;
		if (thread->is_offcpu && outcome == CALL_RUNNING) {
			thread->period.unfinished = true;
			end_period(pairing, thread, time);
		}
		leave_thread(pairing, thread, outcome, time);
	}
	free(list);
}

static struct thread *find_thread(struct pairing *pairing, uint32_t key)
{
	if (!pairing->recent || pairing->recent->key != key || !pairing->recent->open)
		pairing->recent = threads_find(&pairing->threads, key);
	return pairing->recent;
}

static void on_event(struct pairing *pairing, const struct event *event)
{
	uint32_t key = event->task ? catalog_task(pairing->catalog, event->task)->key : 0;
	struct thread *thread = event->task ? find_thread(pairing, key) : NULL;

	switch (event->kind) {
	case EVENT_ENTRY:
		on_entry(pairing, thread ?: threads_add(&pairing->threads, key), event);
		break;
	case EVENT_RETURN:
		on_return(pairing, thread ?: threads_add(&pairing->threads, key), event);
		break;
	case EVENT_GAP:
		pairing->gaps++;
		on_missing(pairing, thread, event);
		break;
	case EVENT_EXIT:
		if (thread && thread->open)
			on_exit_event(pairing, thread, event);
		break;
	case EVENT_BREAK:
		leave_all(pairing, CALL_RETURN_LOST, 0);
		on_missing(pairing, NULL, event);
		break;
	case EVENT_PREEMPTED:
	case EVENT_BLOCKED:
		if (thread && thread->open)
			on_departure(pairing, thread, event);
		break;
	case EVENT_RESUMED:
		if (thread)
			advance(pairing, thread, event->time);
		break;
	case EVENT_HANDOFF:
		if (thread)
			on_handoff(pairing, thread, event);
		break;
	case EVENT_WORK:
		if (event->task)
			(thread ?: threads_add(&pairing->threads, key))->work = event->link;
		break;
	case EVENT_FATE:
		on_fate(pairing, event);
		break;
	case EVENT_WOKEN:
	case EVENT_WAIT_PART:
	case EVENT_BEHIND:
		on_explanation(pairing, event);
		break;
	case EVENT_SAMPLE:
		if (pairing->ops->sample)
			pairing->ops->sample(pairing, event);
		break;
	case EVENT_LATENCY_SUM:
	case EVENT_INTERVAL:
		if (pairing->ops->latency_sum)
			pairing->ops->latency_sum(pairing, event);
		break;
	}
}

static int pairing_begin(struct sink *sink, const struct run *run, const struct catalog *catalog)
{
	struct pairing *pairing = pairing_of(sink);

	pairing->run = run;
	pairing->catalog = catalog;
	return pairing->ops->begin ? pairing->ops->begin(pairing) : 0;
}

static int pairing_events(struct sink *sink, const struct event *events, size_t count)
{
	struct pairing *pairing = pairing_of(sink);

	for (size_t i = 0; i < count; i++)
		on_event(pairing, &events[i]);
	return pairing->ops->status ? pairing->ops->status(pairing) : 0;
}

static int pairing_idle(struct sink *sink)
{
	struct pairing *pairing = pairing_of(sink);

	return pairing->ops->idle ? pairing->ops->idle(pairing) : 0;
}

/* The count of dropped returns often settles whether the calls left open were still running. */
static enum outcome final_outcome(const struct pairing *pairing)
{
	uint64_t unexplained = returns_unexplained(pairing);
	uint64_t candidates = pairing->outcomes[CALL_UNSURE];

	for (size_t i = 0; i < pairing->threads.active; i++)
		candidates += pairing->threads.all.items[i]->open;
	if (!unexplained)
		return CALL_RUNNING;
	return unexplained == candidates ? CALL_RETURN_LOST : CALL_UNSURE;
}

static int pairing_end(struct sink *sink)
{
	struct pairing *pairing = pairing_of(sink);
	enum outcome outcome = final_outcome(pairing);

	leave_all(pairing, outcome, outcome == CALL_RUNNING ? pairing->run->now : 0);
	for (size_t i = 0; i < pairing->links.places.count; i++)
		give_up(pairing, &pairing->links.places.items[i]);
	return pairing->ops->end ? pairing->ops->end(pairing) : 0;
}

static void pairing_destroy(struct sink *sink)
{
	struct pairing *pairing = pairing_of(sink);
	struct threads threads = pairing->threads;
	struct links links = pairing->links;

	for (size_t i = 0; pairing->ops->forget && i < links.places.count; i++)
		if (links.places.items[i].link)
			pairing->ops->forget(&links.places.items[i]);
	pairing->ops->destroy(pairing);
	links_free(&links);
	threads_free(&threads);
}

struct sink *pairing_init(struct pairing *pairing, const struct pairing_ops *ops)
{
	*pairing = (struct pairing){
		.sink = { pairing_begin, pairing_events, pairing_idle, pairing_end,
			  pairing_destroy },
		.ops = ops,
	};
	return &pairing->sink;
}

struct pairing *pairing_behind(struct sink *sink)
{
	return sink->destroy == pairing_destroy ? pairing_of(sink) : NULL;
}
