// SPDX-License-Identifier: GPL-2.0
/*
 * Holds events back until it is known which of the listed calls --brief hides.
 *
 * A call is a candidate if it is listed, or if its caller is a candidate. Whether it failed or slept
 * is known at its return, and its share at the return of the outermost call at the latest. A call's
 * mark is its reason to be hidden, with NEEDED once a callee is known to stay.
 */
#include "views/brief.h"

#include <math.h>

#include "base/alloc.h"
#include "model/pairing.h"

#define LARGE_SHARE 10 /* one part in this many */
#define HELD_LIMIT 200000 /* events */
#define NEEDED 0x80000000U

struct held_event {
	struct event event;
	struct values values;
};

struct verdict {
	uint64_t
		small_after; /* its share is small if the outermost call ends later; 0 while open */
	uint32_t reason;
	bool settled;
};

typedef ARRAY(uint64_t) serial_array;

struct brief {
	struct sink sink;
	struct pairing pairing;
	struct sink *next;
	struct hider *hider;
	uint32_t *verdict;
	int status;

	ARRAY(struct held_event) events;
	size_t released;
	size_t overdue; /* live: those before this were held at the previous idle() */
	ARRAY(struct verdict) verdicts; /* one for each entry among the events */
	size_t released_verdicts;
	uint64_t first_serial; /* that of the first verdict */
	uint64_t now;
};

static struct brief *brief_of(struct pairing *pairing)
{
	return container_of(pairing, struct brief, pairing);
}

/* NULL once the entry has been passed on. */
static struct verdict *verdict_of(struct brief *brief, uint64_t serial)
{
	return serial < brief->first_serial + brief->released_verdicts ?
		       NULL :
		       &brief->verdicts.items[serial - brief->first_serial];
}

static void settle(struct verdict *verdict, bool stays)
{
	verdict->settled = true;
	if (stays)
		verdict->reason = 0;
}

static void settle_by_share(struct verdict *verdict, uint64_t end)
{
	if (verdict && !verdict->settled)
		settle(verdict, !verdict->small_after || end <= verdict->small_after);
}

static void brief_enter(struct pairing *pairing, struct lane *lane, struct call *call)
{
	const struct call *parent = call_parent(lane, call);
	struct brief *brief = brief_of(pairing);

	if (lane->thread->open > 1 && !call->cause)
		call->mark = (parent ? parent->mark & ~NEEDED : 0) ?:
				     hider_func(brief->hider, call->func)->brief;
	array_push(&brief->verdicts,
		   (struct verdict){ .reason = call->mark, .settled = !call->mark });
}

static bool failed(const struct call *call)
{
	struct value result;

	return call->outcome >= CALL_EXITED ||
	       (call_result(call, &result) && result.flags & VALUE_ERROR);
}

static uint64_t outermost_start(const struct thread *thread)
{
	uint64_t start = UINT64_MAX;

	for (int context = 0; context < CONTEXTS; context++)
		if (thread->lanes[context].open.count)
			start = MIN(start, thread->lanes[context].open.items->start);
	return start;
}

/* A thread's view lists the calls that await the end of its outermost one. */
static void await_share(struct brief *brief, struct thread *thread, const struct call *call)
{
	struct verdict *verdict = verdict_of(brief, call->serial);

	verdict->small_after = outermost_start(thread) + call->duration * LARGE_SHARE;
	if (!call->duration || thread->latest > verdict->small_after) {
		settle(verdict, false);
		return;
	}
	if (!thread->view)
		thread->view = xcalloc(1, sizeof(serial_array));
	array_push((serial_array *)thread->view, call->serial);
}

static void settle_thread(struct pairing *pairing, struct lane *lane)
{
	serial_array *waiting = lane->thread->view;

	if (!waiting)
		return;
	for (size_t i = 0; i < waiting->count; i++)
		settle_by_share(verdict_of(brief_of(pairing), waiting->items[i]),
				lane->thread->latest);
	array_free(waiting);
	free(waiting);
	lane->thread->view = NULL;
}

static void brief_leave(struct pairing *pairing, struct lane *lane, struct call *call)
{
	struct call *parent = call_parent(lane, call);
	struct brief *brief = brief_of(pairing);
	struct verdict *verdict = verdict_of(brief, call->serial);
	/* Tracepoints and source lines are recorded only on request. */
	bool stays = !call->mark || call->mark & NEEDED || failed(call) || call->off[OFF_BLOCKED] ||
		     call->outcome == CALL_INSTANT;

	if (stays && parent)
		parent->mark |= NEEDED;
	if (stays && verdict)
		settle(verdict, true);
	else if (verdict)
		await_share(brief, lane->thread, call);
	if (lane->thread->open == 1)
		settle_thread(pairing, lane);
}

/* Marks the functions that are in a large share of the samples, all of which are held. */
static void weigh_samples(struct brief *brief)
{
	const struct catalog *catalog = brief->pairing.catalog;
	uint32_t funcs = catalog_func_count(catalog);
	struct {
		double weight;
		const struct event *latest;
	} *sums = xcalloc(funcs + 1, sizeof(*sums));
	double total = 0;

	for (size_t i = brief->released; i < brief->events.count; i++) {
		const struct event *event = &brief->events.items[i].event;
		const struct stack *stack;
		double weight;

		if (event->kind != EVENT_SAMPLE)
			continue;
		weight = event->weight / pow(10, event->decimals);
		total += weight;
		stack = event->stack ? catalog_stack(catalog, event->stack) : NULL;
		for (uint32_t depth = 0; stack && depth < stack->count; depth++) {
			uint32_t func = stack->frames[depth].func;

			sums[func].weight += sums[func].latest == event ? 0 : weight;
			sums[func].latest = event;
		}
	}
	for (uint32_t func = 1; func <= funcs; func++)
		if (sums[func].weight && sums[func].weight * LARGE_SHARE >= total)
			hider_func(brief->hider, func)->heavy = true;
	free(sums);
}

static void drop_released(struct brief *brief)
{
	brief->events.count -= brief->released;
	memmove(brief->events.items, brief->events.items + brief->released,
		brief->events.count * sizeof(*brief->events.items));
	brief->overdue -= MIN(brief->overdue, brief->released);
	brief->released = 0;
	if (!brief->released_verdicts)
		return;
	brief->verdicts.count -= brief->released_verdicts;
	memmove(brief->verdicts.items, brief->verdicts.items + brief->released_verdicts,
		brief->verdicts.count * sizeof(*brief->verdicts.items));
	brief->first_serial += brief->released_verdicts;
	brief->released_verdicts = 0;
}

/* The calls of the events before `due` are judged by what is known so far. */
static int release(struct brief *brief, size_t due, bool samples)
{
	while (!brief->status && brief->released < brief->events.count) {
		struct held_event *held = &brief->events.items[brief->released];

		if (held->event.kind == EVENT_SAMPLE && !samples)
			break;
		if (held->event.kind == EVENT_ENTRY) {
			struct verdict *verdict = &brief->verdicts.items[brief->released_verdicts];

			if (!verdict->settled && brief->released >= due)
				break;
			settle_by_share(verdict, brief->now);
			*brief->verdict = verdict->reason;
			brief->released_verdicts++;
		}
		if (held->values.size)
			held->event.values = &held->values;
		brief->status = brief->next->events(brief->next, &held->event, 1);
		free((void *)held->values.data);
		brief->released++;
	}
	if (brief->released > brief->events.count / 2)
		drop_released(brief);
	return brief->status;
}

static struct brief *brief_behind(struct sink *sink)
{
	return container_of(sink, struct brief, sink);
}

static int brief_begin(struct sink *sink, const struct run *run, const struct catalog *catalog)
{
	struct brief *brief = brief_behind(sink);

	brief->pairing.sink.begin(&brief->pairing.sink, run, catalog);
	return brief->next->begin(brief->next, run, catalog);
}

static int brief_events(struct sink *sink, const struct event *events, size_t count)
{
	struct brief *brief = brief_behind(sink);

	for (const struct event *event = events; event < events + count; event++) {
		struct held_event held = { *event };

		if (event->kind == EVENT_ENTRY || event->kind == EVENT_RETURN) {
			held.event.values = NULL;
			if (event->values && event->values->size)
				held.values = (struct values){ xmemdup(event->values->data,
								       event->values->size),
							       event->values->size };
		}
		array_push(&brief->events, held);
		brief->now = MAX(brief->now, event->time);
	}
	brief->pairing.sink.events(&brief->pairing.sink, events, count);
	return release(brief, brief->events.count - MIN(brief->events.count, HELD_LIMIT), false);
}

static int brief_idle(struct sink *sink)
{
	struct brief *brief = brief_behind(sink);

	brief->now = MAX(brief->now, brief->pairing.run->now);
	if (release(brief, brief->overdue, false))
		return brief->status;
	brief->overdue = brief->events.count;
	return brief->next->idle(brief->next);
}

static int brief_end(struct sink *sink)
{
	struct brief *brief = brief_behind(sink);

	brief->pairing.sink.end(&brief->pairing.sink);
	weigh_samples(brief);
	return release(brief, SIZE_MAX, true) ?: brief->next->end(brief->next);
}

static void free_brief(struct pairing *pairing)
{
	struct brief *brief = brief_of(pairing);

	pairing_visit(pairing, settle_thread);
	for (size_t i = brief->released; i < brief->events.count; i++)
		free((void *)brief->events.items[i].values.data);
	array_free(&brief->events);
	array_free(&brief->verdicts);
	brief->next->destroy(brief->next);
	free(brief);
}

static void brief_destroy(struct sink *sink)
{
	struct sink *pairing = &brief_behind(sink)->pairing.sink;

	pairing->destroy(pairing);
}

struct sink *brief_sink_new(struct sink *next, struct hider *hider, uint32_t *verdict)
{
	static const struct pairing_ops ops = {
		.enter = brief_enter,
		.leave = brief_leave,
		.destroy = free_brief,
	};
	struct brief *brief = xmalloc(sizeof(*brief));

	*brief = (struct brief){
		.sink = { brief_begin, brief_events, brief_idle, brief_end, brief_destroy },
		.next = next,
		.hider = hider,
		.verdict = verdict,
		.first_serial = 1,
	};
	pairing_init(&brief->pairing, &ops);
	return &brief->sink;
}
