// SPDX-License-Identifier: GPL-2.0
/*
 * Exports trace-event JSON.
 *
 * Its times are microseconds, which are written to three decimals. A slice is a begin and an end
 * event, not one with a duration: readers add that in floating point, and slices that touch then
 * overlap.
 *
 * speedscope sorts begins and ends apart. Of a begin and an end at one time, it takes the end first
 * unless they have the same name and args. So every end has args, which no begin has, and what has
 * no length is an instant event.
 */
#include "views/export/chrome.h"

#include "base/alloc.h"
#include "base/text.h"
#include "model/losses.h"
#include "model/pairing.h"
#include "views/amount.h"
#include "views/value_text.h"

/* Ids stay below 2^22. Those of later inputs, and threads that have none, are moved past them. */
#define IDLESS 5000000
#define SAMPLES_ID (IDLESS - 1)
#define INPUT_STRIDE 10000000ULL

#define KEY_KIND_SHIFT 30
#define KEY_GOROUTINE 1

struct begin {
	const char *name;
	const char *category;
	uint32_t task;
};

/* A thread's, or a goroutine's. Its time never goes back, even if the source's clock is coarse. */
struct track {
	uint64_t pid;
	uint64_t tid;
	uint64_t clock;
	ARRAY(struct begin) begun; /* at `clock`, and not written while they may yet end there */
};

struct slicer {
	struct pairing pairing;
	struct chrome *chrome;
	struct sink *merger; /* of samples */
	uint64_t base; /* added to ids */
	ARRAY(bool) announced; /* by task */
	ARRAY(struct track) tracks;
	struct map by_key;
	struct map processes; /* those that have a name */
	struct buffer packed;
	int status; /* the merger's */
};

static struct slicer *slicer_of(struct pairing *pairing)
{
	return container_of(pairing, struct slicer, pairing);
}

static void add_number(struct buffer *text, const char *key, uint64_t number, uint32_t decimals)
{
	struct measure measure = { .decimals = decimals, .bare = true };

	buffer_puts(text, key);
	buffer_puts(text, amount_number(&measure, number).text);
}

/* Leaves the object open. */
static struct buffer *open_event(struct chrome *chrome, char phase, const char *name, uint64_t pid,
				 uint64_t tid)
{
	struct buffer *text = &chrome->output->text;

	buffer_puts(text, chrome->events++ ? ",\n{\"ph\":\"" : "{\"traceEvents\":[\n{\"ph\":\"");
	buffer_putc(text, phase);
	buffer_puts(text, "\",\"name\":");
	text_add_json(text, name);
	add_number(text, ",\"pid\":", pid, 0);
	add_number(text, ",\"tid\":", tid, 0);
	return text;
}

static void close_with(struct buffer *text, const char *key, const char *value)
{
	buffer_printf(text, ",\"args\":{\"%s\":", key);
	text_add_json(text, value);
	buffer_puts(text, "}}");
}

static struct track *track_of(struct slicer *slicer, uint32_t id)
{
	const struct task *task = catalog_task(slicer->pairing.catalog, id);
	uint32_t number = map_get(&slicer->by_key, task->key);
	bool own_id = task->tid && task->key >> KEY_KIND_SHIFT != KEY_GOROUTINE;

	if (!number) {
		map_set(&slicer->by_key, task->key, number = slicer->tracks.count + 1);
		array_push(&slicer->tracks,
			   (struct track){ slicer->base + (task->pid	     ?:
								   task->tid ?:
									       IDLESS),
					   slicer->base + (own_id ? task->tid :
								    IDLESS + number % IDLESS) });
	}
	return &slicer->tracks.items[number - 1];
}

static struct buffer *open_edge(struct slicer *slicer, const struct track *track, char phase,
				const struct begin *slice)
{
	const char *comm = catalog_task(slicer->pairing.catalog, slice->task)->comm;
	uint64_t pid = track->pid, tid = track->tid;
	struct chrome *chrome = slicer->chrome;
	struct buffer *text;

	if (!*array_slot(&slicer->announced, slice->task)) {
		slicer->announced.items[slice->task] = true;
		comm = *comm ? comm : "[unknown]";
		if (pid == tid || !map_get(&slicer->processes, pid))
			close_with(open_event(chrome, 'M', "process_name", pid, tid), "name", comm);
		map_set(&slicer->processes, pid, 1);
		close_with(open_event(chrome, 'M', "thread_name", pid, tid), "name", comm);
	}
	text = open_event(chrome, phase, slice->name, pid, tid);
	buffer_puts(text, ",\"cat\":\"");
	buffer_puts(text, slice->category);
	add_number(text, "\",\"ts\":", track->clock, 3);
	return text;
}

static struct track *advance(struct slicer *slicer, uint32_t task, uint64_t time)
{
	struct track *track = track_of(slicer, task);

	if (time <= track->clock)
		return track;
	for (size_t i = 0; i < track->begun.count; i++)
		buffer_putc(open_edge(slicer, track, 'B', &track->begun.items[i]), '}');
	track->begun.count = 0;
	track->clock = time;
	return track;
}

static void begin_slice(struct slicer *slicer, struct begin slice, uint64_t time)
{
	struct track *track = advance(slicer, slice.task, time);

	array_push(&track->begun, slice);
}

/* All values go with the end, as speedscope would make the begin's a part of the frame's name. */
static void end_slice(struct slicer *slicer, struct begin slice, uint64_t time,
		      struct values values)
{
	struct track *track = advance(slicer, slice.task, time);
	bool instant = track->begun.count;
	struct buffer *text = open_edge(slicer, track, instant ? 'i' : 'E', &slice);

	track->begun.count -= instant;
	buffer_puts(text, instant ? ",\"s\":\"t\",\"args\":" : ",\"args\":");
	values_add_json(text, values);
	buffer_putc(text, '}');
}

static struct begin slice_of(const struct pairing *pairing, const struct call *call)
{
	return (struct begin){ catalog_label(pairing->catalog, call->func),
			       context_name(call->context), call->task };
}

/* A start binds to the slice around it, and an end to the next that begins. */
static void add_flow_edge(struct slicer *slicer, char phase, const struct handoff *cause,
			  uint32_t task, uint64_t time, uint64_t id)
{
	const struct track *track = track_of(slicer, task);
	struct buffer *text =
		open_event(slicer->chrome, phase, via_name(cause->via), track->pid, track->tid);

	add_number(text, ",\"cat\":\"handoff\",\"id\":", id, 0);
	add_number(text, ",\"ts\":", time, 3);
	buffer_putc(text, '}');
}

static void add_flow(struct slicer *slicer, const struct handoff *cause, const struct call *work)
{
	uint64_t start = advance(slicer, work->task, work->start)->clock,
		 id = slicer->chrome->events + 1;

	add_flow_edge(slicer, 's', cause, cause->task, MIN(cause->time, start), id);
	add_flow_edge(slicer, 'f', cause, work->task, start, id);
}

static void slicer_enter(struct pairing *pairing, struct lane *lane UNUSED, struct call *call)
{
	const struct handoff *cause = pairing_cause(pairing, call);

	if (cause)
		add_flow(slicer_of(pairing), cause, call);
	begin_slice(slicer_of(pairing), slice_of(pairing, call), call->start);
}

static void slicer_leave(struct pairing *pairing, struct lane *lane UNUSED, struct call *call)
{
	struct slicer *slicer = slicer_of(pairing);
	struct buffer *packed = &slicer->packed;

	call_values(call, packed);
	if (call->outcome != CALL_RETURNED && call->outcome != CALL_INSTANT)
		values_add(packed, &(struct value){ "[outcome]", outcome_name(call->outcome),
						    .type = VALUE_WORD });
	end_slice(slicer, slice_of(pairing, call), call->start + call->duration,
		  (struct values){ (uint8_t *)packed->data, packed->length });
}

static void slicer_offcpu(struct pairing *pairing, struct lane *lane UNUSED,
			  struct call *call UNUSED, const struct offcpu_period *period)
{
	struct begin slice = { period->kind == OFF_BLOCKED ? "[blocked]" : "[preempted]", "offcpu",
			       period->task };

	begin_slice(slicer_of(pairing), slice, period->start);
	end_slice(slicer_of(pairing), slice, period->start + period->duration,
		  (struct values){ 0 });
}

static void slicer_sample(struct pairing *pairing, const struct event *event)
{
	struct slicer *slicer = slicer_of(pairing);

	slicer->status = slicer->status ?: slicer->merger->events(slicer->merger, event, 1);
}

static void add_mark(struct slicer *slicer, const char *name, uint64_t time, const char *detail)
{
	struct buffer *text = open_event(slicer->chrome, 'i', name, slicer->base, slicer->base);

	add_number(text, ",\"s\":\"g\",\"ts\":", time, 3);
	close_with(text, "what", detail);
}

static void slicer_missing(struct pairing *pairing, struct lane *lane UNUSED,
			   const struct event *event)
{
	if (event->kind != EVENT_RETURN && !pairing->run->unit)
		add_mark(slicer_of(pairing), "[gap]", event->time, "events are missing here");
}

static int slicer_begin(struct pairing *pairing)
{
	struct sink *merger = slicer_of(pairing)->merger;

	return merger->begin(merger, pairing->run, pairing->catalog);
}

static int slicer_status(struct pairing *pairing)
{
	return slicer_of(pairing)->status ?: output_drain(slicer_of(pairing)->chrome->output);
}

static int slicer_end(struct pairing *pairing)
{
	const struct run *run = pairing->run;
	struct slicer *slicer = slicer_of(pairing);
	struct buffer lost = { 0 };

	losses_describe(run, &lost);
	if (losses_total(run) || run->incomplete)
		add_mark(slicer, "[lost]", run->unit ? 0 : run->start, buffer_string(&lost));
	buffer_free(&lost);
	return slicer_status(pairing) ?: slicer->merger->end(slicer->merger);
}

static void slicer_destroy(struct pairing *pairing)
{
	struct slicer *slicer = slicer_of(pairing);

	slicer->merger->destroy(slicer->merger);
	array_free(&slicer->announced);
	for (size_t i = 0; i < slicer->tracks.count; i++)
		array_free(&slicer->tracks.items[i].begun);
	array_free(&slicer->tracks);
	map_free(&slicer->by_key);
	map_free(&slicer->processes);
	buffer_free(&slicer->packed);
	free(slicer);
}

struct sink *chrome_sink_new(struct chrome *chrome, struct merged_tree *samples)
{
	static const struct pairing_ops ops = {
		.begin = slicer_begin,
		.enter = slicer_enter,
		.leave = slicer_leave,
		.offcpu = slicer_offcpu,
		.sample = slicer_sample,
		.missing = slicer_missing,
		.status = slicer_status,
		.end = slicer_end,
		.destroy = slicer_destroy,
	};
	struct slicer *slicer = xcalloc(1, sizeof(*slicer));

	slicer->chrome = chrome;
	slicer->merger = merged_tree_sink_new(samples);
	slicer->base = chrome->inputs++ * INPUT_STRIDE;
	return pairing_init(&slicer->pairing, &ops);
}

static void add_node_edge(struct chrome *chrome, char phase, const struct merged_tree *tree,
			  uint32_t node, uint64_t weight)
{
	bool is_time = !strcmp(merged_tree_unit(tree), "ns");
	struct buffer *text;

	if (!tree->nodes.items[node].total)
		return;
	text = open_event(chrome, phase, merged_tree_label(tree, node), SAMPLES_ID, SAMPLES_ID);
	add_number(text, ",\"ts\":", weight, tree->decimals + (is_time ? 3 : 0));
	buffer_puts(text, phase == 'E' ? ",\"args\":{}}" : "}");
}

/* A slice for each node, as in a flame graph. */
static void add_samples(struct chrome *chrome, const struct merged_tree *tree)
{
	const struct merged_node *nodes = tree->nodes.items;
	const char *unit = merged_tree_unit(tree);
	char *track = strcmp(unit, "ns") ?
			      xasprintf("merged stacks (microseconds stand for %s)", unit) :
			      xstrdup("merged stacks");
	uint32_t node = 0, depth = 0;
	uint64_t passed = 0;

	close_with(open_event(chrome, 'M', "process_name", SAMPLES_ID, SAMPLES_ID), "name",
		   "ktrail");
	close_with(open_event(chrome, 'M', "thread_name", SAMPLES_ID, SAMPLES_ID), "name", track);
	do {
		uint32_t latest = node;

		node = merged_tree_next(tree, node, true, &depth);
		for (; latest != nodes[node].parent; latest = nodes[latest].parent) {
			passed += nodes[latest].self;
			add_node_edge(chrome, 'E', tree, latest, passed);
		}
		if (node)
			add_node_edge(chrome, 'B', tree, node, passed);
	} while (node && !output_drain(chrome->output));
	free(track);
}

void chrome_finish(struct chrome *chrome, const struct merged_tree *samples)
{
	if (samples->sampled)
		add_samples(chrome, samples);
	if (!chrome->events)
		buffer_puts(&chrome->output->text, "{\"traceEvents\":[");
	buffer_puts(&chrome->output->text, "\n],\"displayTimeUnit\":\"ns\"}\n");
}
