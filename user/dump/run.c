// SPDX-License-Identifier: GPL-2.0
/* Replays all the sessions in a crash dump as one run. */
#include "dump/replay.h"

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "dump/session.h"
#include "model/upstream.h"

#define TARGETS_PER_RULE 64
#define BATCH 1024

/* Neither a task's id nor a run's links reach these bits, so they can tell sessions apart. */
#define SESSION_SHIFT 26

struct replay {
	struct dump_sessions shared;
	struct recording *recording;
	event_array events[KTRAIL_MAX_SESSIONS];
	uint32_t count; /* of sessions with calls */
	uint32_t summing; /* of the others */
	struct buffer targets;
};

struct purpose {
	bool async;
	bool sums;
};

static void add_targets(struct replay *replay, uint64_t rule)
{
	struct dump *dump = replay->shared.dump;
	struct ktrail_dump_list list = dump->described.rule.targets;
	uint32_t left = TARGETS_PER_RULE;
	uint64_t target = 0;

	list.head += rule;
	while (dump_next(dump, list, &target, &left)) {
		dump_add_text(dump, target + dump->described.rule.target_text.offset,
			      &replay->targets);
		replay->targets.data[replay->targets.length - 1] = ' ';
	}
}

static struct purpose read_rules(struct replay *replay, uint32_t id, uint64_t session)
{
	struct dump *dump = replay->shared.dump;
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
			add_targets(replay, rule);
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

static int read_sessions(struct replay *replay)
{
	struct dump *dump = replay->shared.dump;

	for (uint32_t id = 0; id < KTRAIL_MAX_SESSIONS; id++) {
		const uint64_t session = dump_session_find(dump, id);
		event_array *events = &replay->events[replay->count];
		struct purpose purpose;

		if (!session)
			continue;
		purpose = read_rules(replay, id, session);
		replay->summing += purpose.sums;
		if (purpose.sums)
			continue;
		replay->recording->run.async |= purpose.async;
		if (dump_session_read(&replay->shared, id, purpose.async, events))
			return -1;
		if (replay->count && events->count)
			set_apart(replay->shared.catalog, events, replay->count << SESSION_SHIFT);
		replay->count++;
	}
	if (dump->failed)
		return -1;
	if (replay->count)
		return 0;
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

static char *remarks_of(const struct replay *replay)
{
	const uint64_t late = replay->shared.late_starts;
	struct buffer text = { 0 };

	if (replay->shared.dump->incomplete)
		buffer_puts(
			&text,
			"a part of the dump cannot be read, so calls and names may be missing\n");
	if (replay->shared.dump->filtered)
		buffer_puts(&text, DUMP_FILTERED "\n");
	if (replay->count > 1)
		buffer_printf(
			&text,
			"the dump has %u sessions; a call is shown once for each that recorded it\n",
			replay->count);
	if (replay->summing)
		buffer_puts(&text, "the dump's profiles and latency sums are left out\n");
	if (late)
		buffer_printf(
			&text,
			"%s call%s in flight began before the oldest record, and took longer than is shown\n",
			format_count(late).text, plural(late));
	return text.length ? buffer_string(&text) : NULL;
}

static void describe_run(struct replay *replay)
{
	struct dump *dump = replay->shared.dump;
	const struct ktrail_dump *described = &dump->described;
	struct run *run = &replay->recording->run;

	run->kernel = xstrndup(described->release, sizeof(described->release));
	run->arch = xstrndup(described->machine, sizeof(described->machine));
	run->host = xstrndup(described->host, sizeof(described->host));
	run->upstream = upstream_tag(run->kernel);
	if (replay->targets.length)
		run->targets = xstrndup(replay->targets.data, replay->targets.length - 1);
	run->functions = dump_get(dump, dump_pointer(dump, described->hooks.table, 0),
				  described->hooks.count);
	run->incomplete = dump->incomplete;
	run->remarks = remarks_of(replay);
	run->wall_offset = described->clocks.wall - described->clocks.records;
	run->log_offset = described->clocks.log - described->clocks.records;
	run->cost_inside = described->cost_inside;
	run->cost_whole = described->cost_whole;
	run->start = run->now = end_time(dump);
	for (uint32_t i = 0; i < replay->count; i++) {
		for (size_t n = 0; n < replay->events[i].count; n++) {
			const struct event *event = &replay->events[i].items[n];

			/* What becomes of a link may have no time. */
			run->start = event->time ? MIN(run->start, event->time) : run->start;
			run->now = MAX(run->now, event->time);
			replay->recording->calls += event->kind == EVENT_ENTRY;
		}
	}
}

/* Merges the sessions by time, keeping the order within each. */
static int deliver(struct replay *replay, struct sink *sink)
{
	size_t next[KTRAIL_MAX_SESSIONS] = { 0 };
	event_array batch = { 0 };
	int status = 0;

	while (!status) {
		const struct event *earliest = NULL;
		uint32_t from = 0;

		for (uint32_t i = 0; i < replay->count; i++) {
			const event_array *events = &replay->events[i];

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

static int play(struct replay *replay, struct sink *sink)
{
	struct recording *recording = replay->recording;
	int status;

	dump_tasks_read(replay->shared.dump, &replay->shared.tasks);
	if (read_sessions(replay))
		return -1;
	describe_run(replay);
	if (replay->shared.dump->failed)
		return -1;
	status = sink->begin(sink, &recording->run, recording->catalog);
	status = status ?: deliver(replay, sink);
	return status ?: sink->end(sink);
}

int dump_replay(struct recording *recording, struct stream *stream, struct sink *sink)
{
	struct replay replay = { .recording = recording };
	struct dump *dump;
	int status;

	*recording = (struct recording){ .catalog = catalog_new() };
	dump = dump_open(stream);
	if (!dump)
		return -1;
	replay.shared = (struct dump_sessions){ dump, .catalog = recording->catalog,
						.lost = recording->run.lost };
	dump_names_init(&replay.shared.names, dump);
	status = play(&replay, sink);
	for (size_t i = 0; i < ARRAY_SIZE(replay.events); i++)
		array_free(&replay.events[i]);
	buffer_free(&replay.targets);
	arena_free(&replay.shared.values);
	array_free(&replay.shared.tasks);
	dump_names_release(&replay.shared.names);
	dump_close(dump);
	return status;
}
