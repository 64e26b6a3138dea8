// SPDX-License-Identifier: GPL-2.0
/* Parses a line of the function_graph tracer. */
#include "import/graph_columns.h"

#define TAB_WIDTH 8

static void parse_result(struct span text, const char *label, struct graph_line *line)
{
	text.start = label;
	take_until(&text, '=');
	skip_blanks(&text);
	line->result = take_word(&text);
	take_suffix(&line->result, ")");
}

/* 6.5 writes "name = 0x1" in the comment, 6.13 "name ret=0x1", and trace-cmd "(ret=0x1)". */
static void parse_remark(struct span text, struct graph_line *line)
{
	const char *result = span_find(text, "ret=") ?: span_find(text, "= ");
	struct span comment = span_trim(text);

	if (result)
		parse_result(text, result, line);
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
	return span_empty(text) || *text.start == '/' || *text.start == '(' || *text.start == '[';
}

static bool parse_switch(struct span text, struct graph_line *line)
{
	const char *arrow = span_find(text, "=>");

	*line = (struct graph_line){ .kind = GRAPH_SWITCH };
	return arrow && graph_take_cpu(&text, line) &&
	       graph_parse_task((struct span){ text.start, arrow }, &line->previous) &&
	       graph_parse_task((struct span){ arrow + strlen("=>"), text.end }, &line->task);
}

/* The kernel's "CPU:0 [LOST 7 EVENTS]", or trace-cmd's "CPU:0 [7 EVENTS DROPPED]". */
static bool parse_loss(struct span text, struct graph_line *line)
{
	const char *start = span_find(text, "CPU:");

	*line = (struct graph_line){ .kind = GRAPH_LOST };
	if (!start)
		return false;
	text.start = start + strlen("CPU:");
	if (!graph_parse_cpu(take_word(&text), line) || !take_prefix(&text, "["))
		return false;
	take_prefix(&text, "LOST ");
	take_number(&text, &line->lost);
	skip_blanks(&text);
	return span_starts(text, "EVENTS");
}

static bool is_furniture(struct span text)
{
	return span_starts(text, "-----") || span_starts(text, "(Overruns:") ||
	       span_find(text, "cpus=") || span_starts(text, "version = ") ||
	       span_find(text, "[SUBBUFFER START]") ||
	       (span_starts(text, "CPU ") && span_ends(text, " is empty"));
}

static bool parse_graph(struct span text, const char *start, struct graph_line *line)
{
	struct span head = { text.start, span_find(text, "/*") ?: text.end };
	const char *bar = span_last(head, '|');

	if (bar && !graph_parse_columns((struct span){ text.start, bar }, line))
		return false;
	text.start = bar ? bar + 1 : text.start;
	line->has_columns = graph_take_cpu(&text, line) || bar;
	line->indent = take_indent(&text, start);
	if (span_is(text, "==========>"))
		line->kind = GRAPH_INTERRUPT;
	if (span_starts(text, "/*"))
		line->kind = GRAPH_EVENT;
	if (span_empty(text) || line->kind == GRAPH_EVENT || span_find(head, "======"))
		return bar || !span_empty(text);
	return parse_call(text, line);
}

static bool find_hex(struct span text, const char *label, uint64_t *number)
{
	const char *at = span_find(text, label);

	if (!at)
		return false;
	text.start = at + strlen(label);
	skip_blanks(&text);
	take_prefix(&text, "0x");
	text = take_word(&text);
	take_suffix(&text, ")");
	return span_hex(text, number);
}

/*
 * Without its plugin, trace-cmd prints the events' fields:
 *
 *	func=NAME depth=1 overrun=0 calltime=HEX rettime=HEX		with -R
 *	<-- NAME (1) (start: HEX  end: HEX) over: 1			with -N
 */
static bool parse_fields(struct span text, enum graph_kind kind, struct graph_line *line)
{
	uint64_t depth, start, end;

	skip_blanks(&text);
	if (!take_prefix(&text, "func=") && !take_prefix(&text, "--> ") &&
	    !take_prefix(&text, "<-- "))
		return false;
	line->name = take_word(&text);
	if (!(take_prefix(&text, "depth=") || take_prefix(&text, "(")) ||
	    !take_number(&text, &depth) || depth > IMPORT_DEPTH_LIMIT || span_empty(line->name))
		return false;
	line->kind = kind;
	line->indent = GRAPH_INDENT * (depth + 1);
	line->has_columns = true;
	line->has_duration =
		(find_hex(text, "calltime=", &start) || find_hex(text, "start:", &start)) &&
		(find_hex(text, "rettime=", &end) || find_hex(text, "end:", &end));
	line->duration = line->has_duration ? end - MIN(start, end) : 0;
	if (span_find(text, "retval="))
		parse_result(text, span_find(text, "retval="), line);
	return true;
}

static bool parse_event(struct span text, const char *start, struct graph_line *line)
{
	bool entry = take_prefix(&text, "funcgraph_entry:");

	if (entry || take_prefix(&text, "funcgraph_exit:"))
		return parse_fields(text, entry ? GRAPH_ENTRY : GRAPH_RETURN, line) ||
		       parse_graph(text, start, line);
	line->event = text;
	if (!span_starts(text, "sched_switch:"))
		line->kind = GRAPH_EVENT;
	else if (span_find(text, "R ==>") || span_find(text, "R+ ==>") ||
		 span_find(text, " prev_state=0 ") || span_find(text, " prev_state=256 "))
		line->kind = GRAPH_PREEMPTED;
	else
		line->kind = GRAPH_BLOCKED;
	return true;
}

bool graph_parse(struct span text, struct graph_line *line)
{
	const char *start = text.start;
	struct span rest = span_trim(text);

	*line = (struct graph_line){ 0 };
	if (take_prefix(&rest, "=>")) {
		line->kind = GRAPH_FRAME;
		line->event = span_trim(rest);
		return true;
	}
	if (graph_take_context(&rest, line))
		return parse_event(rest, start, line);
	if (parse_graph(text, start, line) || parse_switch(text, line) || parse_loss(text, line))
		return true;
	*line = (struct graph_line){ 0 };
	return is_furniture(span_trim(text));
}
