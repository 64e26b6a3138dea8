// SPDX-License-Identifier: GPL-2.0
/*
 * Imports the call traces in a kernel's log, or in /proc/PID/stack. Each is a sample:
 *
 *	CPU: 2 PID: 4674 Comm: worker Not tainted 6.1.0
 *	RIP: 0010:demo_wait+0x22/0x40 [demo]
 *	Call Trace:
 *	 <TASK>
 *	 ? __warn+0x7d/0xc0
 *	 demo_work+0x22d/0x4f0 [demo]
 *	 </TASK>
 *
 * x86 names the innermost function only among the registers. A frame after '?' is a stale word on
 * the stack, and no caller.
 */
#include <ctype.h>

#include "base/map.h"
#include "import/symbol.h"

/* What one caller of printk() has said so far. */
struct trace {
	ARRAY(struct frame) frames;
	uint64_t time;
	uint64_t
		lead; /* a hash of the innermost frame's text, while a heading alone has named it */
	uint32_t task;
	uint32_t cpu;
	bool open; /* its frames have begun */
	bool bracketed; /* between <TASK> and </TASK>, so other messages do not end it */
	bool warned; /* its frame is from a WARNING line, which comes before the task's */
};

struct kernel_log {
	struct reading *reading;
	ARRAY(struct trace) traces;
	struct map by_caller;
};

struct frame_line {
	struct printed_frame symbol;
	struct span place; /* name+offset/size */
	bool stale;
	bool inlined;
	bool sure; /* it is a frame even outside a trace */
};

static bool is_identifier(struct span name)
{
	for (const char *at = name.start; at < name.end; at++)
		if (!is_digit(*at) && *at != '_' && *at != '.' && !isalpha((unsigned char)*at))
			return false;
	return !span_empty(name);
}

/* Addresses in brackets may lead. decode_stacktrace.sh and syzkaller add "file.c:12". */
static bool parse_frame(struct span text, struct frame_line *frame)
{
	struct span rest;

	*frame = (struct frame_line){ 0 };
	while (span_starts(text, "[<") || span_starts(text, "([<") ||
	       (span_starts(text, "[") && span_length(text) > 1 && is_hex(text.start[1]))) {
		take_until(&text, ']');
		skip_blanks(&text);
	}
	frame->stale = take_prefix(&text, "? ");
	rest = text;
	frame->place = take_word(&rest);
	frame->symbol = symbol_take_kernel(&text);
	frame->inlined = span_ends(text, "[inline]");
	frame->stale |= span_is(text, "(unreliable)");
	frame->sure = frame->symbol.has_size || frame->inlined;
	if (!is_identifier(frame->symbol.name))
		return false;
	if (frame->sure || (span_empty(text) && symbol_is_address(frame->symbol.name)))
		return true;
	text = take_word(&text);
	return span_find(text, ".c:") || span_find(text, ".h:") || span_find(text, ".S:") ||
	       span_find(text, ".rs:") || span_starts(text, "(??:");
}

static bool is_heading(struct span text)
{
	return span_is(text, "Call Trace:") || span_is(text, "Call trace:");
}

static enum likeness recognize(struct span text)
{
	struct frame_line frame;

	text = span_trim(text);
	return is_heading(text) || (parse_frame(text, &frame) && frame.sure) ? LIKELY : UNLIKE;
}

static void forget_frames(struct trace *trace)
{
	trace->frames.count = trace->lead = 0;
	trace->warned = false;
}

static void end_trace(struct reading *reading, struct trace *trace)
{
	struct stack stack = { trace->frames.items, trace->frames.count };

	if (!trace->open)
		return;
	if (stack.count)
		reading_push(reading, &(struct event){
					      .kind = EVENT_SAMPLE,
					      .time = trace->time,
					      .task = trace->task,
					      .cpu = trace->cpu,
					      .stack = catalog_add_stack(
						      reading->recording->catalog, &stack),
					      .count = 1,
					      .weight = 1,
				      });
	*trace = (struct trace){ .frames = { trace->frames.items, 0, trace->frames.capacity } };
}

static void open_trace(struct reading *reading, struct trace *trace)
{
	trace->time = trace->open ? trace->time : reading->prefix.time;
	trace->open = true;
}

static uint64_t hash_place(const struct frame_line *frame)
{
	return hash_bytes(0, frame->place.start, span_length(frame->place)) | 1;
}

static void add_frame(struct reading *reading, struct trace *trace, const struct frame_line *line)
{
	struct frame frame = symbol_frame(reading, &line->symbol);

	frame.inlined = line->inlined;
	array_push(&trace->frames, frame);
	reading_too_deep(reading, trace->frames.count);
}

static bool is_outermost(struct span name)
{
	return span_starts(name, "entry_SYS") || span_starts(name, "ret_from_fork") ||
	       span_is(name, "el0t_64_sync");
}

/* Nothing else parts the stacks of several tasks' files in /proc. */
static bool begins_another(const struct reading *reading, const struct trace *trace,
			   const struct frame_line *frame)
{
	const struct catalog *catalog = reading->recording->catalog;
	const char *latest;

	if (!trace->open || trace->bracketed || !trace->frames.count)
		return false;
	latest = catalog_func(catalog, array_last(&trace->frames)->func)->name;
	return is_outermost(span_of(latest)) &&
	       !(span_is(frame->symbol.name, "ret_from_fork_asm") &&
		 !strcmp(latest, "ret_from_fork"));
}

static void on_frame(struct reading *reading, struct trace *trace, const struct frame_line *frame)
{
	if (begins_another(reading, trace, frame))
		end_trace(reading, trace);
	/* Without a heading, it is not the trace that the registers belong to. */
	if (!trace->open)
		forget_frames(trace);
	open_trace(reading, trace);
	/* Most architectures list the innermost frame again, and a decoded log its inlined ones. */
	if (trace->lead == hash_place(frame))
		trace->frames.count = 0;
	trace->lead = 0;
	add_frame(reading, trace, frame);
}

/* Registers name the innermost function, or within a trace, one that was interrupted. */
static void on_instruction(struct reading *reading, struct trace *trace,
			   const struct frame_line *frame)
{
	bool continued = trace->frames.count && array_last(&trace->frames)->inlined &&
			 !trace->warned;

	if (!trace->open && !continued) {
		forget_frames(trace);
		trace->lead = hash_place(frame);
	}
	add_frame(reading, trace, frame);
}

static bool parse_instruction(struct span text, struct frame_line *frame)
{
	if (take_prefix(&text, "RIP: "))
		take_until(&text, ':');
	else if (!take_prefix(&text, "pc : "))
		return false;
	return parse_frame(text, frame) && !symbol_is_address(frame->symbol.name);
}

/* "WARNING: CPU: 2 PID: 7 at FILE:LINE FRAME", or since 6.19 "WARNING: FILE:LINE at FRAME, CPU#2". */
static bool parse_warning(struct span text, struct frame_line *frame)
{
	const char *at = span_starts(text, "WARNING: ") ? span_find(text, " at ") : NULL;

	if (!at)
		return false;
	text = (struct span){ at + strlen(" at "), span_find(text, ", CPU#") ?: text.end };
	if (parse_frame(text, frame) && frame->sure)
		return true;
	take_word(&text);
	return parse_frame(text, frame) && frame->sure;
}

static uint32_t number_after(struct span text, const char *label)
{
	const char *at = span_find(text, label);
	uint64_t number = 0;

	text.start = at ? at + strlen(label) : text.end;
	skip_blanks(&text);
	take_number(&text, &number);
	return number;
}

static struct span text_between(struct span text, const char *before, const char *const *afters)
{
	text.start = span_find(text, before) + strlen(before);
	for (; *afters; afters++)
		text.end = span_find(text, *afters) ?: text.end;
	return span_trim(text);
}

/* "CPU: 2 PID: 7 Comm: NAME Not tainted", or "task:NAME state:D stack:0 pid:7 tgid:7". */
static bool read_task(struct reading *reading, struct trace *trace, struct span text)
{
	static const char *const afters[] = { " Kdump: ", " Not tainted",
					      " Tainted: ", " state:", NULL };
	bool current = span_starts(text, "CPU: ") && span_find(text, " Comm: ");

	if (!current && !(span_starts(text, "task:") && span_find(text, " state:")))
		return false;
	end_trace(reading, trace);
	if (!current || !trace->warned)
		forget_frames(trace);
	trace->cpu = number_after(text, "CPU:");
	trace->task = reading_task(reading,
				   text_between(text, current ? " Comm: " : "task:", afters),
				   number_after(text, " tgid:"),
				   number_after(text, current ? " PID:" : " pid:"));
	return true;
}

/* "RAX: 0000...", "Code: 48 89..." or "RIP: 0033:0x7f...". */
static bool is_register(struct span text)
{
	struct span name = take_word(&text);

	return span_ends(name, ":") && span_length(name) <= strlen("Code:") &&
	       span_length(text) > 1 && is_hex(text.start[0]) && is_hex(text.start[1]);
}

/* <TASK>, <IRQ>, <NMI>, </#DF> and the like. */
static bool is_stack_name(struct span text)
{
	return span_starts(text, "<") && span_ends(text, ">") && !span_first(text, ' ');
}

/* Returns whether the line is part of a trace. */
static bool read_line(struct reading *reading, struct trace *trace, struct span text)
{
	struct frame_line frame;

	if (is_heading(text)) {
		end_trace(reading, trace);
		open_trace(reading, trace);
	} else if (span_is(text, "</TASK>")) {
		end_trace(reading, trace);
	} else if (is_stack_name(text)) {
		open_trace(reading, trace);
		trace->bracketed |= text.start[1] != '/';
	} else if (parse_instruction(text, &frame)) {
		on_instruction(reading, trace, &frame);
	} else if (parse_warning(text, &frame)) {
		end_trace(reading, trace);
		forget_frames(trace);
		on_instruction(reading, trace, &frame);
		trace->warned = true;
	} else if (parse_frame(text, &frame) && (frame.sure || trace->open)) {
		if (frame.stale)
			return false;
		on_frame(reading, trace, &frame);
	} else if (!read_task(reading, trace, text)) {
		if (span_starts(text, "---[ end") || span_starts(text, "Modules linked in:") ||
		    !(trace->bracketed || is_register(text)))
			end_trace(reading, trace);
		return false;
	}
	return true;
}

static struct trace *trace_of(struct kernel_log *log, uint64_t caller)
{
	uint32_t id = map_get(&log->by_caller, caller);

	if (!id)
		map_set(&log->by_caller, caller, id = log->traces.count + 1);
	return array_slot(&log->traces, id - 1);
}

static void read_kernel_log(struct reading *reading)
{
	struct kernel_log log = { reading };
	struct span text;

	reading_set_unit(reading, "samples");
	while (reading_next_filled(reading, &text)) {
		if (read_line(reading, trace_of(&log, reading->prefix.caller), span_trim(text)))
			reading_accept(reading);
		else
			reading_pass(reading);
	}
	for (size_t i = 0; i < log.traces.count; i++) {
		end_trace(reading, &log.traces.items[i]);
		array_free(&log.traces.items[i].frames);
	}
	array_free(&log.traces);
	map_free(&log.by_caller);
}

const struct importer kernel_log_importer = {
	.names = { "dmesg" },
	.format = "a kernel's log",
	.things = "call traces",
	.others = "of other messages, registers, or frames marked with '?'",
	.in_logs = true,
	.recognize = recognize,
	.read = read_kernel_log,
};
