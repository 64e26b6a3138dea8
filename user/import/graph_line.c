// SPDX-License-Identifier: GPL-2.0
/* The lines of the function_graph tracer. */
#include "import/graph_line.h"

#define OVERHEAD_MARKS "+!#*@$"
#define TAB_WIDTH 8

static bool is_one_of(char byte, const char *bytes)
{
	return byte && strchr(bytes, byte);
}

static bool parse_cpu(struct span word, struct graph_line *line)
{
	uint64_t cpu;

	if (!span_number(word, &cpu) || cpu >= GRAPH_CPU_LIMIT)
		return false;
	line->cpu = cpu;
	return true;
}

static bool parse_task(struct span text, struct graph_task *task)
{
	const char *dash = span_last(text, '-');
	uint64_t pid;

	if (!dash || !span_number(span_trim((struct span){ dash + 1, text.end }), &pid) ||
	    pid > UINT32_MAX)
		return false;
	*task = (struct graph_task){ span_trim((struct span){ text.start, dash }), pid, true };
	return true;
}

/* As in "d.h2.": interrupts off, no need to reschedule, in a hardirq. */
static bool parse_flags(struct span word, struct graph_line *line)
{
	if (span_length(word) < 4 || span_length(word) > 7 || !is_one_of(*word.start, ".dDbX") ||
	    !is_one_of(word.start[2], ".hHszZ"))
		return false;
	line->context = word.start[2] == '.'	       ? CONTEXT_TASK :
			word.start[2] == 's'	       ? CONTEXT_SOFTIRQ :
			is_one_of(word.start[2], "hH") ? CONTEXT_HARDIRQ :
							 CONTEXT_NMI;
	return true;
}

static bool parse_duration(struct span text, struct graph_line *line)
{
	text = span_trim(text);
	if (!take_suffix(&text, "us") || span_empty(text))
		return false;
	text.start += is_one_of(*text.start, OVERHEAD_MARKS);
	text = span_trim(text);
	line->has_duration = take_fixed(&text, 3, &line->duration) && span_empty(text);
	return line->has_duration;
}

static bool parse_time(struct span word, struct graph_line *line)
{
	bool in_seconds = span_first(word, '.');
	uint64_t time;

	if (!take_fixed(&word, in_seconds ? 9 : 0, &time) || !span_empty(word))
		return false;
	/* A bare number counts ticks of some other clock. */
	if (in_seconds) {
		line->time = time;
		line->timed = true;
	}
	return true;
}

static bool take_cpu(struct span *text, struct graph_line *line)
{
	struct span rest = *text;
	uint64_t cpu;

	skip_blanks(&rest);
	if (!take_number(&rest, &cpu) || cpu >= GRAPH_CPU_LIMIT || !take_prefix(&rest, ")"))
		return false;
	line->cpu = cpu;
	*text = rest;
	return true;
}

static bool parse_column(struct span text, struct graph_line *line)
{
	text = span_trim(text);
	if (span_is(text, "==========>"))
		line->kind = GRAPH_INTERRUPT;
	return span_empty(text) || parse_duration(text, line) || parse_time(text, line) ||
	       parse_task(text, &line->task) || parse_flags(text, line) ||
	       span_is(text, "==========>") || span_is(text, "<==========");
}

static bool parse_columns(struct span text, struct graph_line *line)
{
	while (!span_empty(text)) {
		struct span column = take_until(&text, '|');

		/* The relative time looks like a duration, but comes before the CPU. */
		if (take_cpu(&column, line))
			line->has_duration = false;
		if (!parse_column(column, line))
			return false;
	}
	if (!line->has_duration)
		line->duration = 0;
	return true;
}

/* COMM-PID [CPU] FLAGS TIME, or with -l, COMM-PID CPUFLAGS TIME. An instance's name may lead. */
static bool parse_report_context(struct span text, struct graph_line *line)
{
	struct span word, cpu;
	const char *instance;

	if (!parse_time(take_last_word(&text), line))
		return false;
	word = take_last_word(&text);
	if (parse_flags(word, line))
		word = take_last_word(&text);
	if (take_prefix(&word, "[") && take_suffix(&word, "]")) {
		cpu = word;
	} else {
		for (cpu.start = cpu.end = word.start; cpu.end < word.end && is_digit(*cpu.end);)
			cpu.end++;
		if (!parse_flags((struct span){ cpu.end, word.end }, line))
			return false;
	}
	instance = span_find(text, ":  ");
	if (instance)
		text.start = instance + 1;
	/* That is how perf names a task that has gone. */
	if (span_starts(text, ":-1"))
		return false;
	return parse_cpu(cpu, line) && parse_task(text, &line->task);
}

/* Leaves the event's name and what follows it. */
static bool take_report_context(struct span *text, struct graph_line *line)
{
	struct span rest = *text;

	for (const char *colon; (colon = span_first(rest, ':')); rest.start = colon + 1) {
		struct graph_line trial = { 0 };

		if (colon > text->start && is_digit(colon[-1]) &&
		    parse_report_context((struct span){ text->start, colon }, &trial)) {
			*line = trial;
			*text = span_trim((struct span){ colon + 1, text->end });
			return true;
		}
	}
	return false;
}

/* 6.5 writes "name = 0x1" in the comment, 6.13 "name ret=0x1", and trace-cmd "(ret=0x1)". */
static void parse_remark(struct span text, struct graph_line *line)
{
	const char *result = span_find(text, "ret=") ?: span_find(text, "= ");
	struct span comment = span_trim(text);

	if (result) {
		struct span rest = { result, text.end };

		take_until(&rest, '=');
		skip_blanks(&rest);
		line->result = take_word(&rest);
		take_suffix(&line->result, ")");
	}
	if (line->kind == GRAPH_RETURN && take_prefix(&comment, "/*")) {
		comment.end = MAX(comment.start, result ?: span_find(comment, "*/") ?: comment.end);
		line->name = span_trim(comment);
	}
}

static bool is_function(struct span name)
{
	return !span_empty(take_word(&name)) &&
	       (span_empty(name) || (*name.start == '[' && span_ends(name, "]")));
}

static uint32_t take_indent(struct span *text, const char *line_start)
{
	uint32_t column = 0, start = 0;
	const char *from = text->start;

	skip_blanks(text);
	if (!span_first((struct span){ from, text->start }, '\t'))
		return text->start - from;
	for (const char *at = line_start; at < text->start; at++) {
		start = at == from ? column : start;
		column += *at == '\t' ? TAB_WIDTH - column % TAB_WIDTH : 1;
	}
	return column - start;
}

static bool take_arguments(struct span *text, struct graph_line *line)
{
	line->arguments.start = text->start;
	while ((line->arguments.end = span_first(*text, ')'))) {
		text->start = line->arguments.end + 1;
		skip_blanks(text);
		line->kind = span_starts(*text, ";") ? GRAPH_LEAF : GRAPH_ENTRY;
		if (take_prefix(text, ";") || take_prefix(text, "{"))
			return true;
	}
	return false;
}

static bool parse_call(struct span text, struct graph_line *line)
{
	if (take_prefix(&text, "}")) {
		line->kind = GRAPH_RETURN;
	} else {
		line->name = take_until(&text, '(');
		if (!is_function(line->name) || !take_arguments(&text, line))
			return false;
	}
	skip_blanks(&text);
	if (!span_empty(text))
		parse_remark(text, line);
	return span_empty(text) || *text.start == '/' || *text.start == '(';
}

static bool parse_switch(struct span text, struct graph_line *line)
{
	const char *arrow = span_find(text, "=>");

	*line = (struct graph_line){ .kind = GRAPH_SWITCH };
	return arrow && take_cpu(&text, line) &&
	       parse_task((struct span){ text.start, arrow }, &line->previous) &&
	       parse_task((struct span){ arrow + strlen("=>"), text.end }, &line->task);
}

/* The kernel's "CPU:0 [LOST 7 EVENTS]", or trace-cmd's "CPU:0 [7 EVENTS DROPPED]". */
static bool parse_loss(struct span text, struct graph_line *line)
{
	const char *start = span_find(text, "CPU:");

	*line = (struct graph_line){ .kind = GRAPH_LOST };
	if (!start)
		return false;
	text.start = start + strlen("CPU:");
	if (!parse_cpu(take_word(&text), line) || !take_prefix(&text, "["))
		return false;
	take_prefix(&text, "LOST ");
	take_number(&text, &line->lost);
	skip_blanks(&text);
	return span_starts(text, "EVENTS");
}

static bool is_furniture(struct span text)
{
	return span_starts(text, "-----") || span_starts(text, "(Overruns:") ||
	       span_starts(text, "cpus=") || span_starts(text, "version = ") ||
	       span_starts(text, "=> ") ||
	       (span_starts(text, "CPU ") && span_ends(text, " is empty"));
}

static bool parse_graph(struct span text, const char *start, struct graph_line *line)
{
	struct span head = { text.start, span_find(text, "/*") ?: text.end };
	const char *bar = span_last(head, '|');

	if (bar && !parse_columns((struct span){ text.start, bar }, line))
		return false;
	text.start = bar ? bar + 1 : text.start;
	take_cpu(&text, line);
	line->indent = take_indent(&text, start);
	if (span_is(text, "==========>"))
		line->kind = GRAPH_INTERRUPT;
	if (span_empty(text) || span_starts(text, "/*") || span_find(head, "======"))
		return bar || !span_empty(text);
	return parse_call(text, line);
}

bool graph_parse(struct span text, struct graph_line *line)
{
	const char *start = text.start;
	struct span rest = text;

	*line = (struct graph_line){ 0 };
	if (take_report_context(&rest, line)) {
		if (take_prefix(&rest, "funcgraph_entry:") || take_prefix(&rest, "funcgraph_exit:"))
			return parse_graph(rest, start, line);
		if (span_starts(rest, "sched_switch:"))
			line->kind = span_find(rest, "R ==>") || span_find(rest, "R+ ==>") ?
					     GRAPH_PREEMPTED :
					     GRAPH_BLOCKED;
		return true;
	}
	if (parse_graph(text, start, line) || parse_switch(text, line) || parse_loss(text, line))
		return true;
	*line = (struct graph_line){ 0 };
	return is_furniture(span_trim(text));
}
