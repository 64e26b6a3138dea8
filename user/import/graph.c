// SPDX-License-Identifier: GPL-2.0
/*
 * Imports the text of the function_graph tracer as calls.
 *
 * Durations are as printed: a return comes that long after its entry. An entry comes at its
 * timestamp, which is coarser and may be missing, but never before its thread's latest event.
 */
#include "base/message.h"
#include "import/graph_names.h"

#define SURVEYED_CALLS 1000

struct graph {
	struct reading *reading;
	struct graph_threads threads;
	struct parse_cache funcs;
	struct buffer packed; /* the values of the next event */
	bool timed;
	bool has_durations;
	bool unindented; /* so only braces show the nesting */
	bool closings_only; /* as with tracing_thresh */
};

static enum likeness recognize(struct span text)
{
	struct graph_line line;

	if (!graph_parse(text, &line))
		return UNLIKE;
	if (graph_is_call(&line))
		return line.has_columns ? SURE : POSSIBLE;
	return line.kind == GRAPH_SWITCH ? POSSIBLE : UNLIKE;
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
	bool preempted = thread->left_by == GRAPH_PREEMPTED ||
			 (thread->left_by != GRAPH_BLOCKED && is_inside(thread, ROLE_PREEMPT));

	push(graph, thread,
	     (struct event){ thread->clock, .kind = preempted ? EVENT_PREEMPTED : EVENT_BLOCKED });
}

/* A thread that was away, was so from its latest event until `time`, when it has its next. */
static void resume(struct graph *graph, struct graph_thread *thread, uint64_t time, bool was_away)
{
	/* A few calls run between a sched_switch event and the switch itself. */
	if (thread->left_by > GRAPH_SWITCH && !was_away &&
	    (is_inside(thread, ROLE_SLEEP) || is_inside(thread, ROLE_PREEMPT)))
		return;
	if ((was_away || thread->left_by) && thread->open.count && time > thread->clock) {
		push_departure(graph, thread);
		push(graph, thread, (struct event){ time, .kind = EVENT_RESUMED });
		array_last(&thread->open)->rested = true;
	}
	thread->left_by = GRAPH_OTHER;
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
	if (thread->orphans_indent == line->indent + GRAPH_INDENT)
		call.early = thread->orphans;
	if (thread->orphans_indent > line->indent)
		thread->orphans = thread->orphans_indent = 0;
	/* Its timestamp is the coarser measure of when those calls were over. */
	call.start = call.early ? thread->clock : MAX(thread->clock, line->time);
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
	reading_pass(graph->reading);
	unwind(thread, line->indent);
	thread->orphans = 0;
	thread->left_by = GRAPH_OTHER;
	/* The sink must not take it for the return of a call that it still believes open. */
	if (thread->told[CONTEXT_TASK] == thread->depths[CONTEXT_TASK])
		push(graph, thread,
		     (struct event){ MAX(thread->clock, line->time), .kind = EVENT_RETURN,
				     .depth = thread->depths[CONTEXT_TASK] });
}

/*
 * The tracer counts a call's depth, then reads the clock, then writes the entry. An interrupt in
 * between is printed above the call, one level too deep, and may be part of its duration. It has
 * been laid out before the call, so it must not count again.
 */
static uint64_t duration_of(const struct graph_call *call, const struct graph_line *line)
{
	uint64_t stamped = line->kind == GRAPH_RETURN ? line->time - MIN(line->time, call->start) :
							0;

	if (line->duration < call->early || line->duration - call->early < call->inner ||
	    line->duration - call->early / 2 < stamped)
		return line->duration;
	return line->duration - call->early;
}

static void credit_caller(struct graph_thread *thread, uint32_t indent, uint64_t duration)
{
	struct graph_call *caller = thread->open.count ? array_last(&thread->open) : NULL;

	if (caller && caller->indent + GRAPH_INDENT == indent) {
		caller->inner += duration;
		return;
	}
	thread->orphans = duration + (thread->orphans_indent == indent ? thread->orphans : 0);
	thread->orphans_indent = indent;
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
	time = line->has_duration ?
		       call.start + MIN(duration_of(&call, line), UINT64_MAX - call.start) :
		       MAX(thread->clock, line->time);
	resume(graph, thread, time, is_scheduler(&call) && (!call.rested || thread->left_by));
	unwind(thread, line->indent);
	credit_caller(thread, line->indent, time - call.start);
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
		return is_scheduler(call) && line->indent == call->indent + GRAPH_INDENT;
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
	struct graph_cpu *cpu = array_slot(&graph->threads.cpus, line->cpu);
	struct event gap = { cpu->clock, .cpu = line->cpu, .count = MIN(line->lost, UINT32_MAX),
			     .kind = EVENT_GAP };

	reading_lose(graph->reading, line->lost ?: 1);
	if (cpu->thread && cpu->thread->cpu == line->cpu) {
		unwind(cpu->thread, 0);
		cpu->thread->orphans = 0;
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

static void on_call(struct graph *graph, struct graph_thread *thread, const struct graph_line *line)
{
	if (line->kind != GRAPH_RETURN)
		on_entry(graph, thread, line);
	if (line->kind != GRAPH_ENTRY)
		on_return(graph, thread, line);
}

static void replay_closings(struct graph *graph, struct graph_thread *thread)
{
	uint32_t cpu = thread->cpu;
	struct graph_line line;

	while (graph_closings_next(&thread->closings, &line)) {
		thread->cpu = line.cpu;
		/* Where in a call it left the CPU is not known. */
		thread->left_by = GRAPH_OTHER;
		on_call(graph, thread, &line);
	}
	thread->cpu = cpu;
}

static void on_closing(struct graph *graph, struct graph_thread *thread,
		       const struct graph_line *line)
{
	if (line->indent < GRAPH_INDENT && !graph->reading->status)
		graph->reading->status = msg_error(
			"%s has only closing lines, and has lost the indentation that nests them",
			graph->reading->stream->name);
	graph_closings_add(&thread->closings, line);
	if (line->indent <= GRAPH_INDENT)
		replay_closings(graph, thread);
}

static void on_line(struct graph *graph, struct graph_line *line)
{
	struct graph_thread *thread = graph_threads_enter(&graph->threads, line);

	graph->timed |= line->timed;
	graph->has_durations |= line->has_duration;
	if (line->kind == GRAPH_INTERRUPT) {
		thread->interrupted = true;
	} else if (line->kind == GRAPH_BLOCKED || line->kind == GRAPH_PREEMPTED) {
		thread->left_by = line->kind;
		thread->clock = MAX(thread->clock, line->time);
	} else if (graph->closings_only && line->kind == GRAPH_RETURN && !thread->open.count) {
		on_closing(graph, thread, line);
	} else if (line->kind != GRAPH_SWITCH) {
		thread = follow_migration(graph, thread, line);
		if (graph->unindented)
			line->indent = GRAPH_INDENT *
				       (thread->open.count + (line->kind != GRAPH_RETURN));
		on_call(graph, thread, line);
	}
}

static void finish(struct graph *graph)
{
	struct run *run = &graph->reading->recording->run;
	bool misled = false;

	for (size_t i = 0; i < graph->threads.all.count; i++) {
		struct graph_thread *thread = graph->threads.all.items[i];

		replay_closings(graph, thread);
		bury_if_dead(graph, thread);
		if (thread->left_by && thread->open.count && graph->timed)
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

static void survey(struct graph *graph)
{
	struct span window = import_window(graph->reading->stream), text;
	struct graph_line before = { 0 }, line;
	size_t calls = 0, closings = 0;
	int balance = 0;

	while (calls < SURVEYED_CALLS && !span_empty(window)) {
		text = take_until(&window, '\n');
		take_line_prefix(&text);
		text.end = span_trim(text).end;
		if (!graph_parse(text, &line) || !graph_is_call(&line))
			continue;
		calls++;
		closings += line.kind == GRAPH_RETURN && line.has_duration;
		if (before.kind == GRAPH_ENTRY && line.kind != GRAPH_RETURN &&
		    before.cpu == line.cpu && before.task.pid == line.task.pid)
			balance += line.indent > before.indent ? 1 : -1;
		before = line;
	}
	/* Mail and web pages squeeze runs of blanks. */
	graph->unindented = balance < 0;
	graph->closings_only = calls && closings == calls;
}

static void read_graph(struct reading *reading)
{
	struct graph graph = { reading, { reading } };
	struct graph_line line;
	struct span text;

	survey(&graph);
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
		} else if (line.kind == GRAPH_EVENT || line.kind == GRAPH_FRAME) {
			reading_pass(reading);
		} else if (line.kind != GRAPH_OTHER) {
			reading_accept(reading);
			on_line(&graph, &line);
		}
	}
	finish(&graph);
	graph_threads_free(&graph.threads);
	parse_cache_free(&graph.funcs);
	buffer_free(&graph.packed);
}

const struct importer graph_importer = {
	.names = { "function_graph" },
	.format = "function_graph text",
	.things = "calls",
	.others = "of other events, messages, or returns without an entry",
	.in_logs = true,
	.recognize = recognize,
	.read = read_graph,
};
