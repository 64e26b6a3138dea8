// SPDX-License-Identifier: GPL-2.0
/*
 * Imports ftrace's events with their stacks, from tracefs or `trace-cmd report`. Each is a sample:
 *
 *	cat-812 [001] 100.000100: sched_switch: ...
 *	cat-812 [001] 100.000101: <stack trace>
 *	 => __schedule
 *	cat-812 [001] 100.000102: <user stack trace>
 *	 => /usr/lib/libc.so.6[+0xd12ad]
 *
 * Each stack is an event of its own, so other CPUs' lines may come between the three.
 */
#include "import/event_choice.h"
#include "import/graph_line.h"
#include "import/symbol.h"

#define FUNCTION "function"
#define TRAMPOLINE_MARKER "7fffffff"

enum part {
	PART_EVENT,
	PART_KERNEL_STACK,
	PART_USER_STACK,
};

/* A CPU's latest event, to which a stack may still be added. */
struct pending {
	struct event sample;
	struct buffer name;
	ARRAY(struct frame) frames;
	uint64_t line; /* 0 if there is none */
	enum part part;
};

struct ftrace {
	struct reading *reading;
	struct event_choice events;
	ARRAY(struct pending) cpus;
	struct pending *stack; /* whose frames come now; or NULL */
	bool has_stacks;
};

static enum part part_of(struct span event)
{
	if (span_starts(event, "<stack trace") || span_starts(event, "kernel_stack:"))
		return PART_KERNEL_STACK;
	if (span_starts(event, "<user stack trace") || span_starts(event, "user_stack:"))
		return PART_USER_STACK;
	return PART_EVENT;
}

static bool is_event(const struct graph_line *line)
{
	return line->task.known && !span_empty(line->event);
}

static enum likeness recognize(struct span text)
{
	struct graph_line line;

	if (!graph_parse(text, &line) || !(is_event(&line) || line.kind == GRAPH_FRAME))
		return UNLIKE;
	return is_event(&line) ? LIKELY : POSSIBLE;
}

static void flush(struct ftrace *ftrace, struct pending *pending)
{
	struct span name = { pending->name.data, pending->name.data + pending->name.length };
	struct reading *reading = ftrace->reading;
	struct stack stack = { pending->frames.items, pending->frames.count };

	if (pending->line && !stack.count) {
		reading_pass_line(reading, pending->line);
	} else if (pending->line && event_choice_admit(&ftrace->events, reading, name)) {
		pending->sample.stack = catalog_add_stack(reading->recording->catalog, &stack);
		reading_push(reading, &pending->sample);
	}
	pending->line = pending->frames.count = 0;
}

static void start(struct ftrace *ftrace, struct pending *pending, const struct graph_line *line,
		  struct span name)
{
	flush(ftrace, pending);
	pending->line = ftrace->reading->line;
	span_string(name, &pending->name);
	pending->sample = (struct event){
		.kind = EVENT_SAMPLE,
		.time = line->time,
		.task = reading_task(ftrace->reading, line->task.comm, line->tgid, line->task.pid),
		.cpu = line->cpu,
		.count = 1,
		.weight = 1,
	};
}

static void add_symbol(struct ftrace *ftrace, struct pending *pending, struct printed_frame symbol)
{
	array_push(&pending->frames, symbol_frame(ftrace->reading, &symbol));
	reading_too_deep(ftrace->reading, pending->frames.count);
}

/* "/usr/bin/cat[+0x12] <7f00>", or either half. */
static struct printed_frame parse_user_frame(struct span text)
{
	const char *address = span_last(text, '<'), *slash;
	struct printed_frame symbol = { .space = SPACE_USER };

	if (address && take_suffix(&text, ">"))
		symbol.name = (struct span){ address + 1, text.end };
	text.end = span_find(text, "[+0x") ?: text.start;
	slash = span_last(text, '/');
	symbol.module = (struct span){ slash ? slash + 1 : text.start, text.end };
	return symbol;
}

static void add_frame(struct ftrace *ftrace, struct span text)
{
	struct pending *pending = ftrace->stack;

	if (span_is(text, "[FTRACE TRAMPOLINE]") || span_is(text, TRAMPOLINE_MARKER) ||
	    span_is(text, "0") || span_is(text, "0x0") || span_is(text, "(nil)"))
		return;
	add_symbol(ftrace, pending,
		   pending->part == PART_USER_STACK ? parse_user_frame(text) :
						      symbol_take_kernel(&text));
}

/* "vfs_read <-ksys_read", or from trace-cmd, "function: vfs_read" with or without the caller. */
static bool take_function(struct span *event)
{
	struct span rest = *event;

	if (take_prefix(event, FUNCTION ":")) {
		skip_blanks(event);
		return true;
	}
	return !span_first(take_word(&rest), ':') && span_find(*event, " <-");
}

static void add_function(struct ftrace *ftrace, struct pending *pending, struct span text)
{
	const char *arrow = span_find(text, " <-");
	struct span caller = { arrow ? arrow + strlen(" <-") : text.end, text.end };

	add_symbol(ftrace, pending, symbol_take_kernel(&text));
	take_prefix(&caller, "- ");
	if (!span_empty(caller))
		add_symbol(ftrace, pending, symbol_take_kernel(&caller));
	flush(ftrace, pending);
}

static void on_event(struct ftrace *ftrace, const struct graph_line *line)
{
	struct pending *pending = array_slot(&ftrace->cpus, line->cpu);
	enum part part = part_of(line->event);
	struct span text = line->event, name;

	ftrace->stack = part == PART_EVENT ? NULL : pending;
	if (part != PART_EVENT) {
		ftrace->has_stacks = true;
		/* Its event was filtered out, or an interrupt's came between them. */
		if (!pending->line || pending->part >= part)
			start(ftrace, pending, line, (struct span){ 0 });
	} else if (take_function(&text)) {
		start(ftrace, pending, line, span_of(FUNCTION));
		if (!ftrace->has_stacks)
			add_function(ftrace, pending, text);
	} else {
		name = take_word(&text);
		name = take_until(&name, '(');
		take_suffix(&name, ":");
		start(ftrace, pending, line, name);
	}
	pending->part = part;
	/* trace-cmd puts a user stack's first frame on the event's line. */
	if (part == PART_USER_STACK && span_find(text, "=> "))
		add_frame(ftrace,
			  (struct span){ span_find(text, "=> ") + strlen("=> "), text.end });
}

/* The buffer's oldest events were overwritten. */
static void read_comment(struct reading *reading, struct span text)
{
	uint64_t kept, written;

	if (take_prefix(&text, "# entries-in-buffer/entries-written: ") &&
	    take_number(&text, &kept) && take_prefix(&text, "/") && take_number(&text, &written))
		reading_lose(reading, written - MIN(kept, written));
}

static void read_line(struct ftrace *ftrace, struct span text)
{
	struct reading *reading = ftrace->reading;
	struct graph_line line;

	if (!graph_parse(text, &line) || (line.kind == GRAPH_FRAME && !ftrace->stack)) {
		reading_reject(reading, text);
	} else if (line.kind == GRAPH_FRAME) {
		reading_accept(reading);
		add_frame(ftrace, line.event);
	} else if (is_event(&line)) {
		reading_accept(reading);
		on_event(ftrace, &line);
	} else if (line.kind == GRAPH_LOST) {
		ftrace->stack = NULL;
		flush(ftrace, array_slot(&ftrace->cpus, line.cpu));
		reading_lose(reading, line.lost ?: 1);
	} else if (line.kind != GRAPH_OTHER) {
		reading_pass(reading);
	}
}

static void read_ftrace(struct reading *reading)
{
	struct ftrace ftrace = { reading, .events.all = true };
	struct span text;

	ftrace.has_stacks = span_find(import_window(reading->stream), "stack trace");
	reading_set_unit(reading, "samples");
	while (reading_next(reading, &text)) {
		text = span_trim(text);
		if (span_starts(text, "#"))
			read_comment(reading, text);
		else if (!span_empty(text))
			read_line(&ftrace, text);
	}
	for (size_t cpu = 0; cpu < ftrace.cpus.count; cpu++) {
		flush(&ftrace, &ftrace.cpus.items[cpu]);
		buffer_free(&ftrace.cpus.items[cpu].name);
		array_free(&ftrace.cpus.items[cpu].frames);
	}
	array_free(&ftrace.cpus);
	event_choice_finish(&ftrace.events, reading);
	if (!ftrace.has_stacks)
		reading_remark(reading, "the calls have no stacks; 'trace-cmd record --func-stack' "
					"or the option func_stack_trace records them");
}

const struct importer ftrace_importer = {
	.names = { "ftrace" },
	.format = "ftrace's events",
	.things = "stacks or calls",
	.remedy = "record stacks with 'trace-cmd record -T' or the option stacktrace, and calls "
		  "with the function_graph tracer",
	.others = "of events without a stack, or of other messages",
	.in_logs = true,
	.recognize = recognize,
	.read = read_ftrace,
};
