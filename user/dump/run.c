// SPDX-License-Identifier: GPL-2.0
/* Joins all the sessions in a crash dump into one run. */
#include "dump/run.h"

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "dump/session.h"
#include "model/upstream.h"
#include "recording/facts.h"

#define TARGETS_PER_RULE 64
#define BATCH 1024

/* Neither a task's id nor a run's links reach these bits, so they can tell sessions apart. */
#define SESSION_SHIFT 26

struct joiner {
	struct dump_sessions shared;
	struct run run;
	event_array events[KTRAIL_MAX_SESSIONS];
	uint32_t count; /* of sessions with calls */
	uint32_t summing; /* of the others */
	struct buffer targets;
};

struct purpose {
	bool async;
	bool sums;
};

static void add_targets(struct joiner *joiner, uint64_t rule)
{
	struct dump *dump = joiner->shared.dump;
	struct ktrail_dump_list list = dump->described.rule.targets;
	uint32_t left = TARGETS_PER_RULE;
	uint64_t target = 0;

	list.head += rule;
	while (dump_next(dump, list, &target, &left)) {
		dump_add_text(dump, target + dump->described.rule.target_text.offset,
			      &joiner->targets);
		joiner->targets.data[joiner->targets.length - 1] = ' ';
	}
}

static struct purpose read_rules(struct joiner *joiner, uint32_t id, uint64_t session)
{
	struct dump *dump = joiner->shared.dump;
	const typeof(dump->described.rule) *is = &dump->described.rule;
	struct purpose purpose = { .sums = dump_get(dump, session,
						    dump->described.session.table_size) };

	for (uint32_t i = 0; i < KTRAIL_MAX_RULES; i++) {
		const uint64_t rule = dump_pointer(dump, is->all, i);

		if (!rule || !(dump_get(dump, rule, is->sessions) >> id & 1))
			continue;
		purpose.async |= dump_get(dump, rule, is->follow) == KTRAIL_FOLLOW_WORK;
		purpose.sums |= dump_get(dump, rule, is->profile) != KTRAIL_PROFILE_NONE;
		if (!purpose.sums)
			add_targets(joiner, rule);
	}
	return purpose;
}

/* Each session has its own depths, so a task gets another key in each, and links other numbers. */
static void set_apart(struct catalog *catalog, event_array *events, uint32_t mark)
{
	u32_array tasks = { 0 };

	for (struct event *event = events->items; event < events->items + events->count; event++) {
		if (event->task && !*array_slot(&tasks, event->task)) {
			struct task task = *catalog_task(catalog, event->task);

			task.key ^= mark;
			tasks.items[event->task] = catalog_add_task(catalog, &task);
		}
		event->task = event->task ? tasks.items[event->task] : 0;
		if (event->kind >= EVENT_WOKEN && event->kind <= EVENT_BEHIND) {
			event->sleeper ^= mark;
		} else if (event->kind >= EVENT_HANDOFF && event->kind <= EVENT_FATE) {
			event->link ^= mark;
			event->other ^= event->other ? mark : 0;
		}
	}
	array_free(&tasks);
}

static int read_sessions(struct joiner *joiner)
{
	struct dump *dump = joiner->shared.dump;

	for (uint32_t id = 0; id < KTRAIL_MAX_SESSIONS; id++) {
		const uint64_t session = dump_session_find(dump, id);
		event_array *events = &joiner->events[joiner->count];
		struct purpose purpose;

		if (!session)
			continue;
		purpose = read_rules(joiner, id, session);
		joiner->summing += purpose.sums;
		if (purpose.sums)
			continue;
		joiner->run.async |= purpose.async;
		if (dump_session_read(&joiner->shared, id, purpose.async, events))
			return -1;
		if (joiner->count && events->count)
			set_apart(joiner->shared.catalog, events, joiner->count << SESSION_SHIFT);
		joiner->count++;
	}
	if (dump->failed)
		return -1;
	if (joiner->count)
		return 0;
	if (dump->incomplete) {
		msg_error("the crash dump %s is damaged or cut short: no session can be found",
			  dump->name);
		msg_hint(DUMP_COPY_AGAIN);
		return -1;
	}
	msg_error("in the crash dump %s, ktrail was loaded but recorded no calls", dump->name);
	msg_hint("before a crash, run 'ktrail hook add TARGET' or 'ktrail record'");
	return -1;
}

/* When the machine stopped, to a tick of its timer. */
static uint64_t end_time(struct dump *dump)
{
	const struct ktrail_dump_clocks *clocks = &dump->described.clocks;
	const uint64_t ticks = dump_pointer(dump, clocks->jiffies_address, 0) - clocks->jiffies;

	return clocks->panic ?: clocks->records + (ticks - !!ticks) * clocks->jiffy;
}

static char *remarks_of(const struct joiner *joiner)
{
	const uint64_t late = joiner->shared.late_starts;
	struct buffer text = { 0 };

	if (joiner->shared.dump->incomplete)
		buffer_puts(
			&text,
			"a part of the dump cannot be read, so calls and names may be missing\n");
	if (joiner->shared.dump->filtered)
		buffer_puts(&text, DUMP_FILTERED "\n");
	if (joiner->count > 1)
		buffer_printf(
			&text,
			"the dump has %u sessions; a call is shown once for each that recorded it\n",
			joiner->count);
	if (joiner->summing)
		buffer_puts(&text, "the dump's profiles and latency sums are left out\n");
	if (late)
		buffer_printf(
			&text,
			"%s call%s in flight began before the oldest record, and took longer than is shown\n",
			format_count(late).text, plural(late));
	return text.length ? buffer_string(&text) : NULL;
}

static void describe_run(struct joiner *joiner)
{
	struct dump *dump = joiner->shared.dump;
	const struct ktrail_dump *described = &dump->described;
	struct run *run = &joiner->run;

	run->kernel = xstrndup(described->release, sizeof(described->release));
	run->arch = xstrndup(described->machine, sizeof(described->machine));
	run->host = xstrndup(described->host, sizeof(described->host));
	run->upstream = upstream_tag(run->kernel);
	if (joiner->targets.length)
		run->targets = xstrndup(joiner->targets.data, joiner->targets.length - 1);
	run->functions = dump_get(dump, dump_pointer(dump, described->hooks.table, 0),
				  described->hooks.count);
	run->remarks = remarks_of(joiner);
	run->wall_offset = described->clocks.wall - described->clocks.records;
	run->log_offset = described->clocks.log - described->clocks.records;
	run->cost_inside = described->cost_inside;
	run->cost_whole = described->cost_whole;
	run->start = run->now = end_time(dump);
	for (uint32_t i = 0; i < joiner->count; i++) {
		for (size_t n = 0; n < joiner->events[i].count; n++) {
			const struct event *event = &joiner->events[i].items[n];

			/* What becomes of a link may have no time. */
			run->start = event->time ? MIN(run->start, event->time) : run->start;
			run->now = MAX(run->now, event->time);
		}
	}
}

/* Merges the sessions by time, keeping the order within each. */
static int deliver(struct joiner *joiner, struct sink *sink)
{
	size_t next[KTRAIL_MAX_SESSIONS] = { 0 };
	event_array batch = { 0 };
	int status = 0;

	while (!status) {
		const struct event *earliest = NULL;
		uint32_t from = 0;

		for (uint32_t i = 0; i < joiner->count; i++) {
			const event_array *events = &joiner->events[i];

			if (next[i] < events->count &&
			    (!earliest || events->items[next[i]].time < earliest->time)) {
				earliest = &events->items[next[i]];
				from = i;
			}
		}
		if (batch.count == BATCH || (!earliest && batch.count)) {
			status = sink->events(sink, batch.items, batch.count);
			batch.count = 0;
		}
		if (!earliest)
			break;
		array_push(&batch, *earliest);
		next[from]++;
	}
	array_free(&batch);
	return status;
}

static int join(struct joiner *joiner, struct sink *sink)
{
	int status;

	dump_tasks_read(joiner->shared.dump, &joiner->shared.tasks);
	if (read_sessions(joiner))
		return -1;
	describe_run(joiner);
	if (joiner->shared.dump->failed)
		return -1;
	status = sink->begin(sink, &joiner->run, joiner->shared.catalog);
	status = status ?: deliver(joiner, sink);
	return status ?: sink->end(sink);
}

int dump_run_push(struct dump *dump, struct sink *sink)
{
	struct joiner joiner = { .shared = { dump, .catalog = catalog_new() } };
	int status;

	joiner.shared.lost = joiner.run.lost;
	dump_names_init(&joiner.shared.names, dump);
	status = join(&joiner, sink);
	for (size_t i = 0; i < ARRAY_SIZE(joiner.events); i++)
		array_free(&joiner.events[i]);
	buffer_free(&joiner.targets);
	arena_free(&joiner.shared.values);
	array_free(&joiner.shared.tasks);
	dump_names_release(&joiner.shared.names);
	catalog_free(joiner.shared.catalog);
	facts_free(&joiner.run);
	return status;
}
