// SPDX-License-Identifier: GPL-2.0
/*
 * Warns on stderr of calls that have run past --slower-than and have not returned.
 *
 * A call's mark says that it was reported.
 */
#include "capture/overdue.h"

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "model/pairing.h"

/* A call that returns sooner than this needs no word before it does. */
#define PATIENCE NS_PER_S
#define MOST_REPORTS 20

struct overdue {
	struct sink sink;
	struct sink *next;
	struct pairing pairing;
	struct sink *pairer; /* that pairing's */
	uint64_t threshold;
	uint64_t reports;
};

static void report(struct pairing *pairing, struct call *call, const char *when)
{
	struct overdue *overdue = container_of(pairing, struct overdue, pairing);
	const struct task *task = catalog_task(pairing->catalog, call->task);

	call->mark = true;
	if (overdue->reports++ < MOST_REPORTS)
		msg_warning("overdue: %s in %s [%u] is still open %safter %s",
			    catalog_label(pairing->catalog, call->func), task->comm, task->tid,
			    when, format_time(pairing->run->now - call->start).text);
}

static void check_lane(struct pairing *pairing, struct lane *lane)
{
	const struct overdue *overdue = container_of(pairing, struct overdue, pairing);
	struct call *root = lane->open.items;

	if (!root->mark && pairing->run->now >= root->start + MAX(overdue->threshold, PATIENCE))
		report(pairing, root, "");
}

static void on_leave(struct pairing *pairing, struct lane *lane, struct call *call)
{
	const struct overdue *overdue = container_of(pairing, struct overdue, pairing);

	if (call->outcome == CALL_RUNNING && !call_parent(lane, call) &&
	    call->duration >= overdue->threshold)
		report(pairing, call, "at the end, ");
}

static void keep(struct pairing *pairing UNUSED)
{
}

static struct overdue *overdue_of(struct sink *sink)
{
	return container_of(sink, struct overdue, sink);
}

static int overdue_begin(struct sink *sink, const struct run *run, const struct catalog *catalog)
{
	struct sink *own = overdue_of(sink)->pairer, *next = overdue_of(sink)->next;

	return own->begin(own, run, catalog) ?: next->begin(next, run, catalog);
}

static int overdue_events(struct sink *sink, const struct event *events, size_t count)
{
	struct sink *own = overdue_of(sink)->pairer, *next = overdue_of(sink)->next;

	return own->events(own, events, count) ?: next->events(next, events, count);
}

static int overdue_idle(struct sink *sink)
{
	struct overdue *overdue = overdue_of(sink);

	pairing_visit(&overdue->pairing, check_lane);
	return overdue->next->idle(overdue->next);
}

static void keep_lane(struct pairing *pairing, struct lane *lane)
{
	for (size_t i = 0; i < lane->open.count; i++)
		catalog_keep_task((struct catalog *)pairing->catalog, lane->open.items[i].task);
}

static int overdue_keep_tasks(struct sink *sink, struct catalog *catalog)
{
	struct overdue *overdue = overdue_of(sink);

	pairing_visit(&overdue->pairing, keep_lane);
	return overdue->next->keep_tasks(overdue->next, catalog);
}

static int overdue_end(struct sink *sink)
{
	struct overdue *overdue = overdue_of(sink);

	overdue->pairer->end(overdue->pairer);
	if (overdue->reports > MOST_REPORTS) {
		uint64_t more = overdue->reports - MOST_REPORTS;

		msg_warning("and %s more overdue call%s; 'ktrail tree' shows them",
			    format_count(more).text, plural(more));
	}
	return overdue->next->end(overdue->next);
}

static void overdue_destroy(struct sink *sink)
{
	struct overdue *overdue = overdue_of(sink);

	overdue->pairer->destroy(overdue->pairer);
	free(overdue);
}

struct sink *overdue_sink_new(struct sink *next, uint64_t threshold)
{
	static const struct pairing_ops ops = { .leave = on_leave, .destroy = keep };
	struct overdue *overdue = xcalloc(1, sizeof(*overdue));

	overdue->sink = (struct sink){ overdue_begin, overdue_events, overdue_idle, overdue_end,
				       overdue_destroy };
	overdue->sink.keep_tasks = next->keep_tasks ? overdue_keep_tasks : NULL;
	overdue->next = next;
	overdue->threshold = threshold;
	overdue->pairer = pairing_init(&overdue->pairing, &ops);
	return &overdue->sink;
}
