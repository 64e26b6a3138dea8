// SPDX-License-Identifier: GPL-2.0
/*
 * The text of the function_graph tracer, as calls. Durations are exactly as printed: a return comes
 * that long after its entry. An entry comes at its timestamp, which is coarser and may be missing,
 * but never before its thread's latest event.
 */
#include "base/message.h"
#include "import/graph_names.h"

#define INDENT 2

struct graph {
	struct reading *reading;
	struct graph_threads threads;
	struct memo funcs;
	struct buffer packed; /* the values of the next event */
	bool timed;
	bool has_durations;
	bool unindented; /* so only braces show the nesting */
};

static bool recognize(struct span text)
{
	struct graph_line line;

	return graph_parse(text, &line) && (line.kind != GRAPH_OTHER || line.task.known);
}

static void push(struct graph *graph, struct graph_thread *thread, struct event event)
{
	struct values values = { (const uint8_t *)graph->packed.data, graph->packed.length };
	struct graph_cpu *cpu = &graph->threads.cpus.items[thread->cpu];

	event.task = thread->task;
	event.cpu = thread->cpu;
	event.values = values.size ? &values : NULL;
	reading_push(graph->reading, &event);
	if (values.size)
		reading_flush(graph->reading);
	graph->packed.length = 0;
	thread->clock = MAX(thread->clock, event.time);
	cpu->clock = MAX(cpu->clock, event.time);
}

/* The calls that are indented this far or more are over. */
static void unwind(struct graph_thread *thread, uint32_t indent)
{
	while (thread->open.count && array_last(&thread->open)->indent >= indent)
		thread->depths[thread->open.items[--thread->open.count].context]--;
}

static bool is_inside(const struct graph_thread *thread, enum role role)
{
	for (size_t i = 0; i < thread->open.count; i++)
		if (thread->open.items[i].role == role)
			return true;
	return false;
}

static bool is_scheduler(const struct graph_call *call)
{
	return call->role == ROLE_SLEEP || call->role == ROLE_PREEMPT;
}

static void push_departure(struct graph *graph, struct graph_thread *thread)
{
	bool preempted = thread->absence == GRAPH_PREEMPTED ||
			 (thread->absence != GRAPH_BLOCKED && is_inside(thread, ROLE_PREEMPT));

	push(graph, thread,
	     (struct event){ thread->clock, .kind = preempted ? EVENT_PREEMPTED : EVENT_BLOCKED });
}

/* A thread that was away, was so from its latest event until `time`, when it has its next. */
static void resume(struct graph *graph, struct graph_thread *thread, uint64_t time, bool was_away)
{
	/* A few calls run between a sched_switch event and the switch itself. */
	if (thread->absence > GRAPH_SWITCH && !was_away &&
	    (is_inside(thread, ROLE_SLEEP) || is_inside(thread, ROLE_PREEMPT)))
		return;
	if ((was_away || thread->absence) && thread->open.count && time > thread->clock) {
		push_departure(graph, thread);
		push(graph, thread, (struct event){ time, .kind = EVENT_RESUMED });
		array_last(&thread->open)->rested = true;
	}
	thread->absence = GRAPH_OTHER;
}

static enum context context_of(const struct graph_thread *thread, const struct graph_line *line,
			       enum role role)
{
	enum context outer = thread->open.count ? array_last(&thread->open)->context : CONTEXT_TASK;

	if (role == ROLE_SOFTIRQ)
		return CONTEXT_SOFTIRQ;
	if (role == ROLE_HARDIRQ || thread->interrupted)
		return CONTEXT_HARDIRQ;
	return MAX(outer, line->context);
}

static void on_entry(struct graph *graph, struct graph_thread *thread,
		     const struct graph_line *line)
{
	struct graph_func func = graph_func(graph->reading, &graph->funcs, line->name);
	struct graph_call call = { .func = func.id, .indent = line->indent, .role = func.role };

	unwind(thread, line->indent);
	if (reading_too_deep(graph->reading, thread->open.count + 1))
		return;
	call.start = MAX(thread->clock, line->time);
	if (!line->timed && !thread->open.count)
		call.start = MAX(call.start, graph->threads.cpus.items[line->cpu].clock);
	resume(graph, thread, call.start, func.role == ROLE_RESUME);
	call.context = context_of(thread, line, func.role);
	call.depth = thread->depths[call.context]++;
	thread->told[call.context] = call.depth + 1;
	thread->interrupted = false;
	array_push(&thread->open, call);
	graph_pack_arguments(&graph->packed, line->arguments);
	push(graph, thread,
	     (struct event){ call.start, .func = call.func, .depth = call.depth,
			     .kind = EVENT_ENTRY, .context = call.context });
}

static bool ends(struct graph *graph, const struct graph_line *line, const struct graph_call *call)
{
	return call->indent == line->indent &&
	       (line->kind == GRAPH_LEAF || span_empty(line->name) ||
		graph_func(graph->reading, &graph->funcs, line->name).id == call->func);
}

/* Its entry came before the trace began, or was lost. */
static void on_stray_return(struct graph *graph, struct graph_thread *thread,
			    const struct graph_line *line)
{
	unwind(thread, line->indent);
	thread->absence = GRAPH_OTHER;
	/* The sink must not take it for the return of a call that it still believes open. */
	if (thread->told[CONTEXT_TASK] == thread->depths[CONTEXT_TASK])
		push(graph, thread,
		     (struct event){ MAX(thread->clock, line->time), .kind = EVENT_RETURN,
				     .depth = thread->depths[CONTEXT_TASK] });
}

static void on_return(struct graph *graph, struct graph_thread *thread,
		      const struct graph_line *line)
{
	struct graph_call call;
	uint64_t time;

	unwind(thread, line->indent + 1);
	if (!thread->open.count || !ends(graph, line, array_last(&thread->open))) {
		on_stray_return(graph, thread, line);
		return;
	}
	call = *array_last(&thread->open);
	time = line->has_duration ? call.start + MIN(line->duration, UINT64_MAX - call.start) :
				    MAX(thread->clock, line->time);
	resume(graph, thread, time, is_scheduler(&call) && (!call.rested || thread->absence));
	unwind(thread, line->indent);
	thread->told[call.context] = call.depth;
	graph_pack_result(&graph->packed, line->result);
	push(graph, thread,
	     (struct event){ time, .depth = call.depth, .kind = EVENT_RETURN,
			     .context = call.context });
}

static bool continues(struct graph *graph, const struct graph_line *line,
		      const struct graph_call *call)
{
	if (line->kind != GRAPH_RETURN)
		return is_scheduler(call) && line->indent == call->indent + INDENT;
	return !span_empty(line->name) && ends(graph, line, call);
}

/* A task that sleeps on one CPU and wakes on a fresh one is not announced there. */
static struct graph_thread *follow_migration(struct graph *graph, struct graph_thread *thread,
					     const struct graph_line *line)
{
	if (thread->named || thread->open.count)
		return thread;
	for (size_t cpu = 0; cpu < graph->threads.cpus.count; cpu++) {
		const struct graph_thread *other = graph->threads.cpus.items[cpu].thread;

		if (other && other->open.count && continues(graph, line, array_last(&other->open)))
			return graph_threads_adopt(&graph->threads, thread, cpu);
	}
	return thread;
}

static void on_loss(struct graph *graph, const struct graph_line *line)
{
	uint64_t *total = &graph->reading->recording->run.lost[LOSS_IMPORTED];
	struct graph_cpu *cpu = array_slot(&graph->threads.cpus, line->cpu);
	struct event gap = { cpu->clock, .cpu = line->cpu, .count = MIN(line->lost, UINT32_MAX),
			     .kind = EVENT_GAP };

	*total += MIN(line->lost ?: 1, UINT64_MAX - *total);
	if (cpu->thread && cpu->thread->cpu == line->cpu) {
		unwind(cpu->thread, 0);
		gap.task = cpu->thread->task;
	}
	/* The first event sets the run's start, and this one has no time of its own. */
	if (graph->reading->begun)
		reading_push(graph->reading, &gap);
}

static void bury_if_dead(struct graph *graph, struct graph_thread *thread)
{
	if (!is_inside(thread, ROLE_DEATH) || is_scheduler(array_last(&thread->open)))
		return;
	push(graph, thread, (struct event){ thread->clock, .kind = EVENT_EXIT });
	unwind(thread, 0);
	memset(thread->told, 0, sizeof(thread->told));
}

static void on_line(struct graph *graph, struct graph_line *line)
{
	struct graph_thread *thread = graph_threads_enter(&graph->threads, line);

	graph->timed |= line->timed;
	graph->has_durations |= line->has_duration;
	if (line->kind == GRAPH_INTERRUPT) {
		thread->interrupted = true;
	} else if (line->kind == GRAPH_BLOCKED || line->kind == GRAPH_PREEMPTED) {
		thread->absence = line->kind;
		thread->clock = MAX(thread->clock, line->time);
	} else if (line->kind != GRAPH_SWITCH) {
		thread = follow_migration(graph, thread, line);
		if (graph->unindented)
			line->indent = INDENT * (thread->open.count + (line->kind != GRAPH_RETURN));
		if (line->kind != GRAPH_RETURN)
			on_entry(graph, thread, line);
		if (line->kind != GRAPH_ENTRY)
			on_return(graph, thread, line);
	}
}

static void finish(struct graph *graph)
{
	struct run *run = &graph->reading->recording->run;
	bool misled = false;

	for (size_t i = 0; i < graph->threads.all.count; i++) {
		struct graph_thread *thread = graph->threads.all.items[i];

		bury_if_dead(graph, thread);
		if (thread->absence && thread->open.count && graph->timed)
			push_departure(graph, thread);
		misled |= memcmp(thread->told, thread->depths, sizeof(thread->told)) != 0;
	}
	if (misled)
		reading_push(graph->reading, &(struct event){ run->now, .kind = EVENT_BREAK });
	if (graph->timed || !graph->reading->begun || graph->reading->status)
		return;
	if (!graph->has_durations)
		reading_remark(graph->reading, "the trace has no durations, so every call shows 0");
	msg_status("%s has no timestamps, so its calls are laid end to end",
		   graph->reading->stream->name);
	/* Nothing says how long the calls that are still open had run. */
	reading_flush(graph->reading);
	run->now = run->start;
}

/* Mail and web pages squeeze runs of blanks. */
static bool lost_indentation(struct span preview)
{
	struct graph_line before = { 0 }, line;
	struct span text;
	int balance = 0;

	while (preview_next(&preview, &text)) {
		if (!graph_parse(text, &line))
			continue;
		if (before.kind == GRAPH_ENTRY &&
		    (line.kind == GRAPH_ENTRY || line.kind == GRAPH_LEAF) &&
		    before.cpu == line.cpu && before.task.pid == line.task.pid)
			balance += line.indent == before.indent + INDENT ? 1 : -1;
		before = line;
	}
	return balance < 0;
}

static void read_graph(struct reading *reading)
{
	struct graph graph = { reading, { reading } };
	struct graph_line line;
	struct span text;

	graph.unindented = lost_indentation(import_preview(reading->stream));
	graph_threads_survey(&graph.threads);
	while (reading_next(reading, &text)) {
		struct span trimmed = span_trim(text);

		text.end = trimmed.end;
		if (span_empty(trimmed) || (*trimmed.start == '#' && !recognize(text)))
			continue;
		if (!graph_parse(text, &line)) {
			reading_reject(reading, text);
		} else if (line.kind == GRAPH_LOST) {
			on_loss(&graph, &line);
		} else if (line.kind != GRAPH_OTHER) {
			reading->in_data = true;
			on_line(&graph, &line);
		}
	}
	finish(&graph);
	graph_threads_free(&graph.threads);
	memo_free(&graph.funcs);
	buffer_free(&graph.packed);
}

const struct importer graph_importer = { "function_graph text", "calls", recognize, read_graph };
