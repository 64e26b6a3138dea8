// SPDX-License-Identifier: GPL-2.0
/* Puts the events of different threads in order of time. */
#include "model/time_order.h"

#include "base/alloc.h"
#include "base/array.h"
#include "base/map.h"

#define HELD_LIMIT (32 << 20)

struct held_event {
	struct event event;
	struct values values;
	uint64_t due; /* its time, or that of an event which it must follow */
	uint64_t serial;
	uint32_t key; /* of its thread */
};

struct sorter {
	struct sink sink;
	struct sink *view;
	const struct catalog *catalog;
	ARRAY(struct held_event) held;
	struct map last_by_key; /* places in `held`, from 1 */
	size_t size;
	uint64_t serial;
	uint64_t latest;
};

static struct sorter *sorter_of(struct sink *sink)
{
	return container_of(sink, struct sorter, sink);
}

static int compare_held(const void *left, const void *right)
{
	const struct held_event *a = left, *b = right;

	if (a->due != b->due)
		return a->due < b->due ? -1 : 1;
	return a->serial < b->serial ? -1 : 1;
}

/* Passes on the earliest, until no more than `size` bytes are held. */
static int release(struct sorter *sorter, size_t size)
{
	struct held_event *held = sorter->held.items;
	size_t count = 0;
	int status = 0;

	array_sort(&sorter->held, compare_held);
	for (; sorter->size > size && !status; count++) {
		if (held[count].values.size)
			held[count].event.values = &held[count].values;
		status = sorter->view->events(sorter->view, &held[count].event, 1);
		sorter->size -= sizeof(*held) + held[count].values.size;
		free((void *)held[count].values.data);
	}
	sorter->held.count -= count;
	map_free(&sorter->last_by_key);
	for (size_t i = 0; i < sorter->held.count; i++) {
		held[i] = held[i + count];
		map_set(&sorter->last_by_key, held[i].key, i + 1);
	}
	return status;
}

static void hold(struct sorter *sorter, const struct event *event)
{
	bool explains = event->kind >= EVENT_WOKEN && event->kind <= EVENT_BEHIND;
	struct held_event held = { *event, .due = event->time, .serial = sorter->serial++ };
	uint32_t last;

	/* A fate follows its hand-off, whoever made that. */
	if (event->kind == EVENT_FATE)
		held.due = sorter->latest;
	else if (explains)
		held.key = event->sleeper;
	else if (event->task)
		held.key = catalog_task(sorter->catalog, event->task)->key;
	last = map_get(&sorter->last_by_key, held.key);
	if (last)
		held.due = MAX(explains ? 0 : held.due, sorter->held.items[last - 1].due);
	if (event->kind <= EVENT_RETURN) {
		held.event.values = NULL;
		if (event->values && event->values->size)
			held.values =
				(struct values){ xmemdup(event->values->data, event->values->size),
						 event->values->size };
	}
	array_push(&sorter->held, held);
	map_set(&sorter->last_by_key, held.key, sorter->held.count);
	sorter->latest = MAX(sorter->latest, held.due);
	sorter->size += sizeof(held) + held.values.size;
}

static int sorter_events(struct sink *sink, const struct event *events, size_t count)
{
	struct sorter *sorter = sorter_of(sink);
	int status = 0;

	for (const struct event *event = events; event < events + count && !status; event++) {
		if (event->kind == EVENT_BREAK)
			status = release(sorter, 0) ?: sorter->view->events(sorter->view, event, 1);
		else
			hold(sorter, event);
	}
	return status ?: sorter->size > HELD_LIMIT ? release(sorter, HELD_LIMIT / 2) : 0;
}

static int sorter_begin(struct sink *sink, const struct run *run, const struct catalog *catalog)
{
	struct sorter *sorter = sorter_of(sink);

	sorter->catalog = catalog;
	return sorter->view->begin(sorter->view, run, catalog);
}

static int sorter_idle(struct sink *sink)
{
	struct sorter *sorter = sorter_of(sink);

	return release(sorter, 0) ?: sorter->view->idle(sorter->view);
}

static int sorter_end(struct sink *sink)
{
	struct sorter *sorter = sorter_of(sink);

	return release(sorter, 0) ?: sorter->view->end(sorter->view);
}

static void sorter_destroy(struct sink *sink)
{
	struct sorter *sorter = sorter_of(sink);

	sorter->view->destroy(sorter->view);
	for (size_t i = 0; i < sorter->held.count; i++)
		free((void *)sorter->held.items[i].values.data);
	array_free(&sorter->held);
	map_free(&sorter->last_by_key);
	free(sorter);
}

struct sink *time_order_sink_new(struct sink *view)
{
	struct sorter *sorter = xcalloc(1, sizeof(*sorter));

	sorter->sink = (struct sink){ sorter_begin, sorter_events, sorter_idle, sorter_end,
				      sorter_destroy };
	sorter->view = view;
	return &sorter->sink;
}
