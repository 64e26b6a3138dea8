// SPDX-License-Identifier: GPL-2.0
/* Parses the time, CPU and task columns that begin a line of ftrace's text. */
#include "import/graph_columns.h"

#define OVERHEAD_MARKS "+!#*@$"
#define TICKS_WIDTH 12
#define LONGEST_CONTEXT 512

static bool is_one_of(char byte, const char *bytes)
{
	return byte && strchr(bytes, byte);
}

bool graph_parse_cpu(struct span word, struct graph_line *line)
{
	uint64_t cpu;

	if (!span_number(word, &cpu) || cpu >= GRAPH_CPU_LIMIT)
		return false;
	line->cpu = cpu;
	return true;
}

bool graph_parse_task(struct span text, struct graph_task *task)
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

bool graph_take_cpu(struct span *text, struct graph_line *line)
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
	       graph_parse_task(text, &line->task) || parse_flags(text, line) ||
	       span_is(text, "==========>") || span_is(text, "<==========");
}

bool graph_parse_columns(struct span text, struct graph_line *line)
{
	while (!span_empty(text)) {
		struct span column = take_until(&text, '|');

		/* The relative time looks like a duration, but comes before the CPU. */
		if (graph_take_cpu(&column, line))
			line->has_duration = false;
		if (!parse_column(column, line))
			return false;
	}
	if (!line->has_duration)
		line->duration = 0;
	return true;
}

/* The latency format counts from the trace's start, as in "17158us+". */
static bool take_event_time(struct span *text, struct graph_line *line)
{
	struct span word;

	*text = span_trim(*text);
	/* A count of ticks may fill its field, and touch the one before. */
	for (word = (struct span){ text->end, text->end };
	     word.start > text->start && is_digit(word.start[-1]);)
		word.start--;
	if (span_length(word) >= TICKS_WIDTH) {
		*text = span_trim((struct span){ text->start, word.start });
		return true;
	}
	word = take_last_word(text);
	word.end -= !span_empty(word) && is_one_of(word.end[-1], OVERHEAD_MARKS);
	if (!take_suffix(&word, "us"))
		return parse_time(word, line);
	line->timed = take_fixed(&word, 3, &line->time);
	return line->timed && span_empty(word);
}

/* "(  812)", or dashes if it is unknown. */
static void take_tgid(struct span *text, struct graph_line *line)
{
	const char *start = span_ends(*text, ")") ? span_last(*text, '(') : NULL;
	uint64_t tgid;

	if (!start)
		return;
	if (span_number(span_trim((struct span){ start + 1, text->end - 1 }), &tgid))
		line->tgid = tgid;
	text->end = start;
}

/*
 * COMM-PID (TGID) [CPU] FLAGS TIME, or in the latency format, COMM-PID CPUFLAGS TIME. The name of an
 * instance or a file may lead.
 */
static bool parse_report_context(struct span text, struct graph_line *line)
{
	struct span word, cpu;
	const char *instance;

	if (!take_event_time(&text, line))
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
	take_tgid(&text, line);
	while ((instance = span_find(text, ":  ")))
		text.start = instance + 1;
	/* That is how perf names a task that has gone. */
	if (span_starts(text, ":-1"))
		return false;
	return graph_parse_cpu(cpu, line) && graph_parse_task(text, &line->task);
}

bool graph_take_context(struct span *text, struct graph_line *line)
{
	struct span rest = { text->start, text->start + MIN(span_length(*text), LONGEST_CONTEXT) };

	for (const char *colon; (colon = span_first(rest, ':')); rest.start = colon + 1) {
		struct graph_line trial = { 0 };

		if (colon - text->start > 2 &&
		    (is_digit(colon[-1]) || colon[-2] == 's' || colon[-1] == 's') &&
		    parse_report_context((struct span){ text->start, colon }, &trial)) {
			*line = trial;
			*text = span_trim((struct span){ colon + 1, text->end });
			/* trace-cmd report --ts-diff */
			if (span_starts(*text, "(+"))
				take_word(text);
			return true;
		}
	}
	return false;
}
