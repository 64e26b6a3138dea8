// SPDX-License-Identifier: GPL-2.0
/* Puts handed-off work after its hand-off, and leaves out the work of calls that were discarded. */
#include "decode/link_order.h"

#include <ktrail.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "base/map.h"

#define MOST_HELD 1000000

/* A link that has no state is void: its hand-off was discarded, or it is over. */
enum state {
	VOID,
	AWAITED, /* its hand-off is in a pending tree */
	HELD, /* or in work that is held back */
	ANNOUNCED,
};

/* A link's fate, or its work, that is held back. */
struct held {
	event_array events;
	uint32_t link;
	uint32_t key; /* of its thread */
};

/* Work that has begun and not returned. */
struct scope {
	enum state state;
	struct held *held; /* if that is where its events go */
	uint16_t depth;
	uint8_t context;
};

/* A series of one thread's events: those that come from the rings, or those of held work. */
struct stream {
	ARRAY(struct scope) scopes;
	struct event
		work; /* an EVENT_WORK whose entry is still to come; its link is 0 if there is none */
};

struct awaited {
	uint32_t link;
	uint8_t context;
};

/* Kept only while any of this is in use. */
struct thread {
	uint32_t key;
	struct stream live;
	uint16_t open[CONTEXTS]; /* 1 + the depth of the innermost open call that was passed on */
	uint16_t outermost[CONTEXTS]; /* that of the outermost */
	ARRAY(struct awaited) awaited;
};

struct link_order {
	struct catalog *catalog;
	struct map states; /* by link */
	ARRAY(struct thread *) threads;
	struct map thread_by_key;
	ARRAY(struct held *) held; /* oldest first */
	size_t held_events;
	bool changed; /* some of that may be due */
	event_array out;
	ARRAY(const struct values *) copies; /* that @out may point to */
	uint64_t withheld;
	uint64_t lost;
};

struct link_order *link_order_new(struct catalog *catalog)
{
	struct link_order *order = xcalloc(1, sizeof(*order));

	order->catalog = catalog;
	return order;
}

static enum state state_of(const struct link_order *order, uint32_t link)
{
	return map_get(&order->states, link);
}

static void set_state(struct link_order *order, uint32_t link, enum state state)
{
	if (state == VOID)
		map_remove(&order->states, link);
	else
		map_set(&order->states, link, state);
}

static struct thread *find_thread(const struct link_order *order, uint32_t key)
{
	const uint32_t id = map_get(&order->thread_by_key, key);

	return id ? order->threads.items[id - 1] : NULL;
}

static struct thread *meet_thread(struct link_order *order, uint32_t key)
{
	struct thread *thread = find_thread(order, key);

	if (thread)
		return thread;
	thread = xcalloc(1, sizeof(*thread));
	thread->key = key;
	array_push(&order->threads, thread);
	map_set(&order->thread_by_key, key, order->threads.count);
	return thread;
}

static bool has_open_calls(const struct thread *thread)
{
	for (int context = 0; thread && context < CONTEXTS; context++)
		if (thread->open[context])
			return true;
	return false;
}

static void free_thread(struct thread *thread)
{
	array_free(&thread->live.scopes);
	array_free(&thread->awaited);
	free(thread);
}

static void forget_idle_threads(struct link_order *order)
{
	for (size_t i = order->threads.count; i--;) {
		struct thread *thread = order->threads.items[i];

		if (has_open_calls(thread) || thread->live.scopes.count || thread->live.work.link ||
		    thread->awaited.count)
			continue;
		order->threads.items[i] = order->threads.items[--order->threads.count];
		map_set(&order->thread_by_key, order->threads.items[i]->key, i + 1);
		map_remove(&order->thread_by_key, thread->key);
		free_thread(thread);
	}
}

static bool is_call(const struct event *event)
{
	return event->kind == EVENT_ENTRY || event->kind == EVENT_RETURN;
}

static void pass_on(struct link_order *order, struct thread *thread, const struct event *event)
{
	uint16_t *open = &thread->open[event->context],
		 *outermost = &thread->outermost[event->context];

	if (event->kind == EVENT_ENTRY) {
		*outermost = *open ? MIN(*outermost, event->depth) : event->depth;
		*open = event->depth + 1;
		order->withheld--;
	} else if (event->kind == EVENT_RETURN) {
		*open = *open && event->depth > *outermost ? event->depth : 0;
	} else if (event->kind == EVENT_EXIT) {
		memset(thread->open, 0, sizeof(thread->open));
	} else if (event->kind == EVENT_HANDOFF) {
		set_state(order, event->link, ANNOUNCED);
	}
	array_push(&order->out, *event);
}

static struct held *begin_holding(struct link_order *order, uint32_t link, uint32_t key)
{
	struct held *held = xcalloc(1, sizeof(*held));

	*held = (struct held){ .link = link, .key = key };
	array_push(&order->held, held);
	return held;
}

static void hold(struct link_order *order, struct held *held, struct event event)
{
	if (is_call(&event) && event.values) {
		struct values *copy = xmalloc(sizeof(*copy) + event.values->size);

		*copy = (struct values){ memcpy(copy + 1, event.values->data, event.values->size),
					 event.values->size };
		event.values = copy;
	} else if (event.kind == EVENT_HANDOFF) {
		set_state(order, event.link, HELD);
	}
	array_push(&held->events, event);
	if (++order->held_events > MOST_HELD && state_of(order, held->link) != VOID) {
		set_state(order, held->link, VOID);
		order->lost++;
		order->changed = true;
	}
}

/*
 * Inside calls that are passed on, work is a part of those whatever becomes of its cause, and at
 * most loses its link.
 */
static void begin_scope(struct link_order *order, struct thread *thread, struct stream *stream,
			const struct event *entry)
{
	const struct event *work = &stream->work;
	struct scope scope = { state_of(order, work->link), NULL, entry->depth, entry->context };
	const bool nested = has_open_calls(thread) &&
			    (!stream->scopes.count || array_last(&stream->scopes)->state != VOID);

	if (scope.state == ANNOUNCED) {
		pass_on(order, thread, work);
	} else if (nested) {
		scope.state = ANNOUNCED;
	} else if (scope.state != VOID) {
		scope.held = begin_holding(order, work->link, thread->key);
		hold(order, scope.held, *work);
	}
	if (!scope.held)
		set_state(order, work->link, VOID);
	array_push(&stream->scopes, scope);
}

/* Whether the event shows that the work is over, though its return has not been seen. */
static bool is_past(const struct scope *scope, const struct event *event)
{
	return is_call(event) && (event->context < scope->context ||
				  (event->context == scope->context &&
				   event->depth + (event->kind == EVENT_RETURN) <= scope->depth));
}

static void take(struct link_order *order, struct thread *thread, struct stream *stream,
		 const struct event *event)
{
	struct scope *scope;

	while (stream->scopes.count && is_past(array_last(&stream->scopes), event))
		stream->scopes.count--;
	scope = stream->scopes.count ? array_last(&stream->scopes) : NULL;
	if (event->kind == EVENT_WORK && !(scope && scope->held)) {
		stream->work = *event;
		return;
	}
	if (stream->work.link && event->kind == EVENT_ENTRY &&
	    event->context == stream->work.context) {
		begin_scope(order, thread, stream, event);
		scope = array_last(&stream->scopes);
	}
	stream->work.link = 0;
	if (scope && scope->held)
		hold(order, scope->held, *event);
	else if (!scope || scope->state == ANNOUNCED || event->kind == EVENT_GAP ||
		 event->kind == EVENT_EXIT)
		pass_on(order, thread, event);
	else if (event->kind == EVENT_HANDOFF)
		set_state(order, event->link, VOID);
	if (event->kind == EVENT_EXIT)
		stream->scopes.count = 0;
	else if (scope && event->kind == EVENT_RETURN && event->context == scope->context &&
		 event->depth == scope->depth)
		stream->scopes.count--;
}

static void take_fate(struct link_order *order, const struct event *event)
{
	const enum state state = state_of(order, event->link);

	if (state == ANNOUNCED) {
		array_push(&order->out, *event);
		if (event->fate != FATE_BATCHED)
			set_state(order, event->link, VOID);
	} else if (state != VOID) {
		hold(order, begin_holding(order, event->link, 0), *event);
	}
}

/* The hand-offs of the thread that are still awaited were in a tree that has been discarded. */
static void decide(struct link_order *order, struct thread *thread, enum context context)
{
	size_t kept = 0;

	for (size_t i = 0; i < thread->awaited.count; i++) {
		const struct awaited awaited = thread->awaited.items[i];

		if (awaited.context < context)
			thread->awaited.items[kept++] = awaited;
		else if (state_of(order, awaited.link) == AWAITED)
			set_state(order, awaited.link, VOID);
	}
	thread->awaited.count = kept;
	order->changed = true;
}

/* Work that is still running goes on in its thread's own stream. */
static void release(struct link_order *order, struct held *held)
{
	const bool is_fate = held->events.items[0].kind == EVENT_FATE;
	struct thread *thread = is_fate ? NULL : meet_thread(order, held->key);
	struct stream own = { 0 }, *stream = &own;

	if (thread && thread->live.scopes.count && array_last(&thread->live.scopes)->held == held) {
		stream = &thread->live;
		stream->scopes.count--;
	}
	order->held_events -= held->events.count;
	for (const struct event *event = held->events.items;
	     event < held->events.items + held->events.count; event++) {
		if (is_fate)
			take_fate(order, event);
		else
			take(order, thread, stream, event);
		if (is_call(event) && event->values)
			array_push(&order->copies, event->values);
	}
	array_free(&own.scopes);
	array_free(&held->events);
	free(held);
}

/* Work comes between a thread's trees, never in the midst of one. Releasing some may hold more. */
static void release_due(struct link_order *order, bool end)
{
	size_t kept = 0;

	order->changed = false;
	for (size_t i = 0; i < order->held.count; i++) {
		struct held *held = order->held.items[i];
		const enum state state = state_of(order, held->link);
		const bool decided = state == VOID || state == ANNOUNCED;
		const bool busy = held->events.items[0].kind != EVENT_FATE &&
				  has_open_calls(find_thread(order, held->key));

		if (decided && !busy) {
			release(order, held);
			order->changed |= kept;
			continue;
		}
		order->held.items[kept++] = held;
		if (end && state == AWAITED)
			set_state(order, held->link, VOID);
	}
	order->held.count = kept;
}

static void begin_batch(struct link_order *order)
{
	order->out.count = 0;
	while (order->copies.count)
		free((void *)order->copies.items[--order->copies.count]);
}

static uint32_t key_of(const struct link_order *order, const struct event *event)
{
	if (event->kind >= EVENT_WOKEN && event->kind <= EVENT_BEHIND)
		return event->sleeper;
	return catalog_task(order->catalog, event->task)->key;
}

static void add(struct link_order *order, const struct event *event)
{
	struct thread *thread = event->task ? meet_thread(order, key_of(order, event)) : NULL;

	order->withheld += event->kind == EVENT_ENTRY;
	if (!thread && event->kind == EVENT_FATE) {
		take_fate(order, event);
	} else if (!thread) {
		array_push(&order->out, *event);
	} else if (event->kind != EVENT_FATE) {
		take(order, thread, &thread->live, event);
	} else if (event->fate == KTRAIL_LINK_UNDECIDED) {
		set_state(order, event->link, AWAITED);
		array_push(&thread->awaited, (struct awaited){ event->link, event->context });
	} else {
		decide(order, thread, event->context);
	}
}

event_array *link_order_add(struct link_order *order, const struct event *events, size_t count)
{
	begin_batch(order);
	for (size_t i = 0; i < count; i++) {
		add(order, &events[i]);
		while (order->changed)
			release_due(order, false);
	}
	release_due(order, false);
	forget_idle_threads(order);
	return &order->out;
}

event_array *link_order_end(struct link_order *order)
{
	size_t before;

	begin_batch(order);
	release_due(order, true);
	do {
		before = order->held.count;
		release_due(order, true);
	} while (order->held.count != before);
	/* What is left has a cause that was kept, in a thread that is still inside a later call. */
	for (size_t i = 0; i < order->held.count; i++)
		order->lost += state_of(order, order->held.items[i]->link) == ANNOUNCED;
	return &order->out;
}

void link_order_keep_tasks(const struct link_order *order)
{
	for (size_t i = 0; i < order->held.count; i++) {
		const event_array *events = &order->held.items[i]->events;

		for (size_t j = 0; j < events->count; j++)
			if (events->items[j].task)
				catalog_keep_task(order->catalog, events->items[j].task);
	}
	for (size_t i = 0; i < order->threads.count; i++)
		if (order->threads.items[i]->live.work.link)
			catalog_keep_task(order->catalog, order->threads.items[i]->live.work.task);
}

uint64_t link_order_withheld(const struct link_order *order)
{
	return order->withheld;
}

uint64_t link_order_lost(const struct link_order *order)
{
	return order->lost;
}

void link_order_free(struct link_order *order)
{
	if (!order)
		return;
	for (size_t i = 0; i < order->held.count; i++) {
		event_array *events = &order->held.items[i]->events;

		for (size_t j = 0; j < events->count; j++)
			if (is_call(&events->items[j]))
				array_push(&order->copies, events->items[j].values);
		array_free(events);
		free(order->held.items[i]);
	}
	for (size_t i = 0; i < order->threads.count; i++)
		free_thread(order->threads.items[i]);
	begin_batch(order);
	array_free(&order->held);
	array_free(&order->threads);
	array_free(&order->copies);
	array_free(&order->out);
	map_free(&order->states);
	map_free(&order->thread_by_key);
	free(order);
}
