// SPDX-License-Identifier: GPL-2.0
/*
 * Makes the events of rings that have wrapped agree with the calls that were in flight.
 *
 * A live reader drops all that is older than the busiest ring. Here that could be the crash itself, so
 * every ring is kept whole. The shadow stacks then say which calls were open at the end, and the events
 * are read backwards from there, to add the entries that are gone and remove those whose returns are.
 */
#include "dump/mend.h"

#include "base/alloc.h"

struct lane {
	struct open_calls *open; /* those whose entries are still to be met; or NULL */
	uint32_t task;
	uint32_t context;
	uint32_t shallowest; /* of the events that have been met: an entry above it never ends */
	size_t first; /* the index of the latest that has been met */
};

struct insertion {
	size_t before;
	size_t serial;
	struct event event;
};

struct mender {
	struct mending *job;
	event_array *events;
	ARRAY(struct lane) lanes;
	struct map by_key;
	ARRAY(struct insertion) insertions;
	struct dump_task crashed;
	bool failed;
};

static struct lane *lane_of(struct mender *mender, uint32_t task, uint32_t context)
{
	const uint64_t key =
		(uint64_t)catalog_task(mender->job->ids->catalog, task)->key * CONTEXTS + context;

	if (!map_get(&mender->by_key, key)) {
		array_push(&mender->lanes, (struct lane){ NULL, task, context, KTRAIL_MAX_DEPTH,
							  mender->events->count });
		map_set(&mender->by_key, key, mender->lanes.count);
	}
	return &mender->lanes.items[map_get(&mender->by_key, key) - 1];
}

static void insert(struct mender *mender, size_t before, struct event event)
{
	array_push(&mender->insertions,
		   (struct insertion){ before, mender->insertions.count, event });
}

static uint32_t func_at(struct mender *mender, const struct lane *lane, uint32_t depth)
{
	const uint32_t label = lane->open->labels[depth];
	const uint32_t func = label && !mender->failed ? id_resolver_func(mender->job->ids, label) :
							 0;

	mender->failed |= label && !func;
	return func;
}

/* The open calls from @depth on began after the event at hand, and have no entries. */
static void add_entries(struct mender *mender, struct lane *lane, uint32_t depth)
{
	struct event entry = { mender->job->horizon, lane->task, .context = lane->context };

	if (lane->first < mender->events->count) {
		entry.time = MIN(entry.time, mender->events->items[lane->first].time);
		entry.cpu = mender->events->items[lane->first].cpu;
	}
	while (lane->open && lane->open->count > depth) {
		entry.depth = --lane->open->count;
		entry.func = func_at(mender, lane, entry.depth);
		if (entry.func) {
			insert(mender, lane->first, entry);
			mender->job->added++;
		}
		lane->shallowest = MIN(lane->shallowest, entry.depth);
	}
}

static void expect(struct mender *mender, struct lane *lane, const struct dump_task *task)
{
	const struct mending *job = mender->job;

	if (!dump_task_open_count(job->dump, task, job->session, lane->context))
		return;
	lane->open = lane->open ?: xmalloc(sizeof(*lane->open));
	dump_task_open_calls(job->dump, task, job->session, lane->context, lane->open);
	lane->shallowest = KTRAIL_MAX_DEPTH;
}

static void meet_exit(struct mender *mender, const struct event *event, size_t index)
{
	const bool crashed = event->death != DEATH_EXIT && mender->crashed.shadow &&
			     mender->crashed.name.key ==
				     catalog_task(mender->job->ids->catalog, event->task)->key;

	for (uint32_t context = 0; context < CONTEXTS; context++) {
		struct lane *lane = lane_of(mender, event->task, context);

		add_entries(mender, lane, 0);
		lane->shallowest = 0;
		lane->first = index;
		if (crashed)
			expect(mender, lane, &mender->crashed);
	}
	if (crashed)
		mender->crashed.shadow = 0;
}

/* Returns whether the event stays. */
static bool meet_call(struct mender *mender, struct lane *lane, const struct event *event)
{
	const uint32_t depth = event->depth;
	const bool unended = event->kind == EVENT_ENTRY && depth < lane->shallowest;

	if (lane->open && depth < lane->open->count) {
		const uint32_t func = func_at(mender, lane, depth);
		const bool found = unended && (!func || func == event->func);

		add_entries(mender, lane, depth + found);
		lane->open->count = depth;
	} else if (unended && event->time < mender->job->horizon) {
		mender->job->removed++;
		return false;
	}
	lane->shallowest = MIN(lane->shallowest, depth);
	return true;
}

static void meet(struct mender *mender, struct event *event, size_t index)
{
	struct lane *lane;

	if (event->kind == EVENT_EXIT)
		return meet_exit(mender, event, index);
	lane = lane_of(mender, event->task, event->context);
	if (event->kind <= EVENT_RETURN && !meet_call(mender, lane, event)) {
		event->task = 0;
		return;
	}
	/* Meanwhile it may have run on a CPU whose records of that time are gone. */
	if (event->kind == EVENT_RESUMED && event->time < mender->job->horizon)
		insert(mender, index + 1,
		       (struct event){ event->time, event->task, event->cpu, .kind = EVENT_GAP });
	lane->first = index;
}

/* They were made backwards. */
static int by_place(const void *left, const void *right)
{
	const struct insertion *a = left, *b = right;

	if (a->before != b->before)
		return a->before < b->before ? -1 : 1;
	return (a->serial < b->serial) - (a->serial > b->serial);
}

static void apply(struct mender *mender)
{
	const event_array *events = mender->events;
	event_array mended = { 0 };
	size_t next = 0;

	array_sort(&mender->insertions, by_place);
	for (size_t i = 0; i <= events->count; i++) {
		for (;
		     next < mender->insertions.count && mender->insertions.items[next].before == i;
		     next++)
			array_push(&mended, mender->insertions.items[next].event);
		if (i < events->count &&
		    (events->items[i].task || events->items[i].kind != EVENT_ENTRY))
			array_push(&mended, events->items[i]);
	}
	array_free(mender->events);
	*mender->events = mended;
}

int mend_events(struct mending *mending, event_array *events)
{
	struct mender mender = { mending, events, .crashed = dump_task_crashed(mending->dump) };

	for (size_t i = 0; i < mending->tasks->count; i++) {
		const struct dump_task *task = &mending->tasks->items[i];
		const uint32_t id = id_resolver_task(mending->ids, &task->name);

		for (uint32_t context = 0; context < CONTEXTS; context++)
			expect(&mender, lane_of(&mender, id, context), task);
	}
	for (size_t i = events->count; i-- > 0;)
		if (events->items[i].task && events->items[i].kind <= EVENT_WORK)
			meet(&mender, &events->items[i], i);
	/* An interrupt's calls must come after its task's, so they are added first. */
	for (size_t i = mender.lanes.count; i-- > 0;) {
		add_entries(&mender, &mender.lanes.items[i], 0);
		free(mender.lanes.items[i].open);
	}
	apply(&mender);
	array_free(&mender.lanes);
	array_free(&mender.insertions);
	map_free(&mender.by_key);
	return mender.failed || mending->dump->failed ? -1 : 0;
}
