// SPDX-License-Identifier: GPL-2.0
/*
 * Explains each wait. While a thread was blocked, the critical path runs through whoever woke it: the
 * same time is explained by what that thread did, and so on, until it comes to a thread that ran or
 * waited for a CPU, or to an interrupt.
 */
#include "decode/critical_path.h"

#include <fnmatch.h>
#include <string.h>

#include "base/macros.h"
#include "decode/sched_history.h"

/* Beyond these, time is left unexplained. */
#define MOST_WAKERS 32
#define MOST_PARTS 64
#define MOST_TURNS 1000

#define KEY_IDLE 0x80000000U

struct part {
	enum wait_state state;
	uint32_t key;
	uint32_t stack;
	uint32_t behind; /* the key of the thread that had the CPU */
	uint64_t ns;
};

struct path {
	struct id_resolver *ids;
	uint32_t sleeper;
	struct part parts[MOST_PARTS + 1];
	size_t count;
	const struct sched_event *woken; /* the sleeper's own wake-up */
	bool failed;
};

/* A thread, walked forwards through a range of time. */
struct walk {
	const struct sched_thread *thread;
	unsigned int depth; /* how many wakers lie between it and the sleeper */
	uint64_t time; /* what lies before this is explained */
	uint64_t end;
	enum {
		RUNNING,
		RUNNABLE,
		BLOCKED
	} state;
	uint32_t stack; /* where it waits */
};

static void add_part(struct path *path, struct part part)
{
	struct part *same = path->parts;

	if (!part.ns)
		return;
	while (same < path->parts + path->count &&
	       (same->state != part.state || same->key != part.key || same->stack != part.stack ||
		same->behind != part.behind))
		same++;
	if (same < path->parts + path->count)
		same->ns += part.ns;
	else if (path->count < MOST_PARTS ||
		 (part.state == WAIT_UNKNOWN && part.key == path->sleeper && !part.stack))
		path->parts[path->count++] = part;
	else
		add_part(path, (struct part){ WAIT_UNKNOWN, path->sleeper, .ns = part.ns });
}

static uint32_t name_stack(struct path *path, uint32_t stack)
{
	const uint32_t id = stack && !path->failed ? id_resolver_stack(path->ids, stack) : 0;

	path->failed |= stack && !id;
	return id;
}

/* NULL if there is none. */
static const struct stack *named_stack(struct path *path, uint32_t stack)
{
	const uint32_t id = name_stack(path, stack);

	return id ? catalog_stack(path->ids->catalog, id) : NULL;
}

/*
 * What an interrupt that wakes a thread stands for. The nearest of these frames decides, since a
 * timer may complete I/O. WAIT_RUNNING is the thread that it interrupted, which has sent a packet.
 */
static enum wait_state cause_of_interrupt(struct path *path, const struct sched_event *woken)
{
	static const struct {
		const char *function;
		enum wait_state state;
	} causes[] = {
		{ "hrtimer_wakeup", WAIT_TIMER },      { "process_timeout", WAIT_TIMER },
		{ "call_timer_fn", WAIT_TIMER },       { "*hrtimer_run_*", WAIT_TIMER },
		{ "hrtimer_interrupt", WAIT_TIMER },   { "bio_endio", WAIT_DEVICE },
		{ "blk_update_request", WAIT_DEVICE }, { "blk_mq_end_request*", WAIT_DEVICE },
		{ "*handle_irq_event*", WAIT_DEVICE }, { "net_rx_action", WAIT_DEVICE },
		{ "process_backlog", WAIT_RUNNING },
	};
	const struct stack *stack = named_stack(path, woken->stack);

	for (uint32_t i = 0; stack && i < stack->count; i++) {
		const char *name = catalog_func(path->ids->catalog, stack->frames[i].func)->name;

		for (size_t j = 0; j < ARRAY_SIZE(causes); j++)
			if (!fnmatch(causes[j].function, name, 0))
				return causes[j].state;
	}
	return woken->from_io ? WAIT_DEVICE : WAIT_UNKNOWN;
}

/* Moves the walk on to @time, and returns the part of the range that it has passed. */
static struct part pass(struct walk *walk, uint64_t time, enum wait_state state, uint32_t stack)
{
	const uint64_t from = walk->time;

	walk->time = MAX(from, MIN(time, walk->end));
	return (struct part){ state, walk->thread->task.key, stack, .ns = walk->time - from };
}

static void explain(struct path *path, struct walk walk, uint32_t last_stack);

static void explain_blocked(struct path *path, struct walk *walk, const struct sched_event *woken)
{
	const struct sched_thread *waker = sched_history_find(path->ids->history, woken->other);
	const enum wait_state state = woken->context ? cause_of_interrupt(path, woken) :
						       WAIT_RUNNING;
	const uint64_t from = walk->time;
	struct part part = pass(walk, woken->time, state, walk->stack);

	if (!walk->depth)
		path->woken = woken;
	if (state != WAIT_RUNNING) {
		add_part(path, part);
	} else if (waker && !(woken->other & KEY_IDLE) && walk->depth < MOST_WAKERS) {
		explain(path, (struct walk){ waker, walk->depth + 1, from, walk->time },
			woken->stack);
	} else {
		part.state = woken->context ? WAIT_DEVICE : WAIT_UNKNOWN;
		add_part(path, part);
	}
}

/* Nothing is recorded before the sleeper leaves its CPU, so a thread's state shows in what it does next. */
static void find_state(struct walk *walk, const struct sched_event *event,
		       const struct sched_event *end)
{
	bool woken = false;

	while (event < end && (event->kind == SCHED_WOKEN || event->kind == SCHED_RESUMED))
		woken |= event++->kind == SCHED_WOKEN;
	if (event == end || event->kind != SCHED_GOT_CPU) {
		walk->state = RUNNING;
		return;
	}
	walk->state = woken ? BLOCKED : RUNNABLE;
	if (event + 1 < end && event[1].kind == SCHED_RESUMED)
		walk->stack = event[1].stack;
}

/* Divides a wait for a CPU, which ends as @got says, among the threads that had that CPU. */
static void explain_runnable(struct path *path, struct part part, const struct sched_event *got)
{
	const uint64_t from = got->time - MIN(got->time, part.ns);
	uint64_t left = part.ns;

	for (unsigned int turns = 0; got && left && turns < MOST_TURNS; turns++) {
		const struct sched_thread *thread =
			sched_history_find(path->ids->history, got->other);
		const struct sched_event *before = NULL;
		size_t at = thread ? sched_thread_seek(thread, got->time) : 0;

		while (at-- && !before && thread->events.items[at].time > from)
			if (thread->events.items[at].kind == SCHED_GOT_CPU)
				before = &thread->events.items[at];
		part.ns = before ? MIN(left, got->time - before->time) : left;
		part.behind = got->other & KEY_IDLE ? 0 : got->other;
		add_part(path, part);
		left -= part.ns;
		got = before;
	}
	add_part(path, (struct part){ WAIT_RUNNABLE, part.key, part.stack, .ns = left });
}

/* @woken_early: it was woken before it had left its CPU, so it may not have slept at all. */
static void take_event(struct path *path, struct walk *walk, const struct sched_event *event,
		       bool woken_early)
{
	struct part part;

	if (event->kind == SCHED_WOKEN && walk->state == BLOCKED) {
		explain_blocked(path, walk, event);
		walk->state = RUNNABLE;
	} else if (event->kind == SCHED_GOT_CPU) {
		part = pass(walk, walk->depth ? event->time : walk->end,
			    walk->state == RUNNABLE || woken_early ? WAIT_RUNNABLE : WAIT_UNKNOWN,
			    walk->stack);
		if (part.state == WAIT_RUNNABLE)
			explain_runnable(path, part, event);
		else
			add_part(path, part);
		walk->state = RUNNING;
	} else if (event->kind <= SCHED_BLOCKED) {
		add_part(path,
			 pass(walk, event->time,
			      walk->state == RUNNING ? WAIT_RUNNING : WAIT_UNKNOWN, event->stack));
		walk->state = event->kind == SCHED_BLOCKED ? BLOCKED : RUNNABLE;
		walk->stack = event->stack;
	}
}

/* Whether a kernel thread that sleeps here has finished its work, and waits for anybody's next. */
static bool is_idle_worker(struct path *path, uint32_t where)
{
	static const char *const loops[] = { "worker_thread", "kthread_worker_fn",
					     "smpboot_thread_fn", "irq_thread" };
	const struct stack *stack = named_stack(path, where);

	for (uint32_t i = 0; stack && i < stack->count; i++) {
		const char *name = catalog_func(path->ids->catalog, stack->frames[i].func)->name;

		for (size_t j = 0; j < ARRAY_SIZE(loops); j++)
			if (!strcmp(loops[j], name))
				return true;
		if (!strstr(name, "schedule"))
			break;
	}
	return false;
}

/*
 * What a worker did before it last fell idle held nobody up: all of that time belongs to whoever woke
 * it afterwards. Returns the event from which to go on.
 */
static const struct sched_event *skip_other_work(struct path *path, struct walk *walk,
						 const struct sched_event *first)
{
	const struct sched_event *event = walk->thread->events.items +
					  sched_thread_seek(walk->thread, walk->end);
	const struct sched_event *woken = NULL;

	while (event-- > first) {
		if (event->kind == SCHED_WOKEN) {
			woken = event;
		} else if (event->kind == SCHED_GOT_CPU) {
			woken = NULL;
		} else if (event->kind == SCHED_BLOCKED && woken &&
			   is_idle_worker(path, event->stack)) {
			walk->state = BLOCKED;
			walk->stack = event->stack;
			return woken;
		}
	}
	return first;
}

/* @last_stack is where the thread is at the end of the range, if it runs then. */
static void explain(struct path *path, struct walk walk, uint32_t last_stack)
{
	const struct sched_event *first = walk.thread->events.items, *event;
	const struct sched_event *end = first + walk.thread->events.count;
	const struct sched_event *left = NULL;

	add_part(path, pass(&walk, path->ids->history->horizon, WAIT_UNKNOWN, 0));
	event = first + sched_thread_seek(walk.thread, walk.time);
	/* The sleeper's wait is timed from just after its switch was recorded. */
	while (!walk.depth && event > first && event[-1].kind != SCHED_GOT_CPU &&
	       event[-1].kind != SCHED_RESUMED)
		event--;
	find_state(&walk, event, end);
	if (walk.depth)
		event = skip_other_work(path, &walk, event);
	for (; event < end && event->time <= walk.end; event++) {
		left = event->kind <= SCHED_BLOCKED ? event : left;
		take_event(path, &walk, event,
			   left && left > first && left[-1].kind == SCHED_WOKEN);
	}
	if (walk.depth && walk.state == RUNNING)
		add_part(path, pass(&walk, walk.end, WAIT_RUNNING, last_stack));
	add_part(path, pass(&walk, walk.end, WAIT_UNKNOWN, walk.stack));
}

static struct event event_about(struct path *path, const struct event *resumed,
				enum event_kind kind, uint32_t key, uint32_t stack)
{
	const struct sched_thread *thread = sched_history_find(path->ids->history, key);

	return (struct event){
		.time = resumed->time,
		.task = key == path->sleeper || !thread ?
				resumed->task :
				id_resolver_task(path->ids, &thread->task),
		.cpu = resumed->cpu,
		.sleeper = path->sleeper,
		.stack = name_stack(path, stack),
		.kind = kind,
	};
}

static int add_explanation(struct id_resolver *ids, const struct event *left,
			   const struct event *resumed, event_array *out)
{
	struct path path = { ids, catalog_task(ids->catalog, resumed->task)->key };
	const struct sched_thread *thread = sched_history_find(ids->history, path.sleeper);

	if (!thread || !thread->events.count)
		return 0;
	explain(&path, (struct walk){ thread, 0, left->time, resumed->time }, 0);
	if (path.woken) {
		array_push(out, event_about(&path, resumed, EVENT_WOKEN, path.woken->other,
					    path.woken->stack));
		array_last(out)->time = MIN(MAX(path.woken->time, left->time), resumed->time);
		array_last(out)->context = path.woken->context;
	}
	for (const struct part *part = path.parts; part < path.parts + path.count; part++) {
		array_push(out,
			   event_about(&path, resumed, EVENT_WAIT_PART, part->key, part->stack));
		array_last(out)->state = part->state;
		array_last(out)->weight = part->ns;
		if (part->behind)
			array_push(out, event_about(&path, resumed, EVENT_BEHIND, part->behind, 0));
	}
	return path.failed ? -1 : 0;
}

int critical_paths_add(struct id_resolver *ids, const struct event *events, size_t count,
		       event_array *out)
{
	for (const struct event *event = events; event < events + count; event++) {
		/* One record has made both. */
		if (event->kind == EVENT_RESUMED && add_explanation(ids, event - 1, event, out))
			return -1;
		array_push(out, *event);
	}
	return 0;
}
