// SPDX-License-Identifier: GPL-2.0
/*
 * Parses the first line of a sample of `perf script`.
 *
 * A task's name may hold anything, so fields are found from the right.
 */
#include "import/perf_line.h"

#define PERIOD_WIDTH 10
#define TID_WIDTH 5
#define CPU_WIDTH 3
#define MISC_LETTERS "KUHGgMESp"
#define MODIFIERS "ukhIGHpPSDWebR"

static bool made_of(struct span word, const char *bytes)
{
	for (const char *at = word.start; at < word.end; at++)
		if (!*at || !strchr(bytes, *at))
			return false;
	return !span_empty(word);
}

static struct span last_word(struct span text)
{
	struct span word = { text.end, text.end };

	while (word.start > text.start && !is_blank(word.start[-1]))
		word.start--;
	return word;
}

static void drop_word(struct span *text, struct span word)
{
	for (text->end = word.start; text->end > text->start && is_blank(text->end[-1]);)
		text->end--;
}

/* With its padding, but not the blank that ends the field before it. */
static size_t field_width(struct span text, struct span word)
{
	drop_word(&text, word);
	return word.end - text.end - !span_empty(text);
}

/* -1, for a task that has gone, becomes 0. */
static bool take_id(struct span *word, uint32_t *id)
{
	uint64_t number = 0;

	if (!take_prefix(word, "-1") && (!take_number(word, &number) || number > UINT32_MAX))
		return false;
	*id = number;
	return true;
}

static bool parse_ids(struct span word, struct task *task)
{
	uint32_t first, second;

	if (!take_id(&word, &first))
		return false;
	if (span_empty(word)) {
		task->tid = first;
		return true;
	}
	if (!take_prefix(&word, "/") || !take_id(&word, &second) || !span_empty(word))
		return false;
	task->pid = first;
	task->tid = second;
	return true;
}

static bool parse_cpu(struct span word, uint32_t *cpu)
{
	if (!take_prefix(&word, "[") || !take_suffix(&word, "]"))
		return false;
	return span_is(word, "-01") || (take_id(&word, cpu) && span_empty(word));
}

static bool is_id_or_cpu(struct span word)
{
	return parse_ids(word, &(struct task){ 0 }) || parse_cpu(word, &(uint32_t){ 0 });
}

/* The next word that ends in a colon, without it. `rest` is then what follows. */
static bool take_label(struct span line, struct span *rest, struct span *word)
{
	for (const char *colon; (colon = span_first(*rest, ':'));) {
		rest->start = colon + 1;
		if (span_empty(*rest) || is_blank(*rest->start)) {
			*word = last_word((struct span){ line.start, colon });
			return true;
		}
	}
	return false;
}

static bool parse_seconds(struct span word, uint64_t *time)
{
	return span_first(word, '.') && take_fixed(&word, 9, time) && span_empty(word);
}

static void parse_after_time(struct span rest, struct perf_header *header)
{
	struct span word, next;

	header->tail = rest;
	skip_blanks(&rest);
	word = take_word(&rest);
	next = take_word(&rest);
	if (span_number(word, &header->period) &&
	    (word.end - header->tail.start <= ADDRESS_WIDTH || span_ends(next, ":"))) {
		header->has_period = true;
		header->tail.start = word.end;
		word = next;
	}
	if (span_ends(word, ":")) {
		header->event = (struct span){ word.start, word.end - 1 };
		header->tail.start = word.end;
	}
}

/* With -L it has no brackets, but is narrower than the id before it. */
static bool parse_bare_cpu(struct span text, struct span word, uint32_t *cpu)
{
	struct span rest = text, id;

	if (!span_number(word, &(uint64_t){ 0 }) || field_width(text, word) != CPU_WIDTH)
		return false;
	drop_word(&rest, word);
	id = last_word(rest);
	return field_width(rest, id) >= TID_WIDTH && parse_ids(id, &(struct task){ 0 }) &&
	       take_id(&word, cpu);
}

/* Takes the time of day, MISC and the CPU off the end. */
static void parse_before_time(struct span text, struct perf_header *header)
{
	struct span word = last_word(text), rest = text;

	if (span_length(word) > 8 && word.start[2] == ':' && made_of(word, "0123456789:.")) {
		drop_word(&text, word);
		drop_word(&text, last_word(text));
		word = last_word(text);
	}
	drop_word(&rest, word);
	if (made_of(word, MISC_LETTERS) && is_id_or_cpu(last_word(rest))) {
		text = rest;
		word = last_word(text);
	}
	if (parse_cpu(word, &header->cpu) || parse_bare_cpu(text, word, &header->cpu))
		drop_word(&text, word);
	/* A guest's samples may lead with "VM:PID VCPU:N". */
	rest = text;
	if (take_prefix(&rest, "VM:")) {
		skip_blanks(&rest);
		text = span_number(take_word(&rest), &(uint64_t){ 0 }) ? rest : text;
	}
	if (span_starts(text, "VCPU:"))
		take_word(&text);
	header->who = text;
}

static bool parse_timed(struct span line, struct perf_header *header)
{
	struct span rest = line, word;

	while (take_label(line, &rest, &word)) {
		if (parse_seconds(word, &header->time)) {
			drop_word(&line, word);
			parse_before_time(line, header);
			parse_after_time(rest, header);
			return true;
		}
	}
	return false;
}

/* With no time between them, only its width or what precedes it tells a period from a tid. */
static void parse_untimed(struct span text, struct perf_header *header)
{
	struct span word = last_word(text), rest = text, before;

	drop_word(&rest, word);
	before = last_word(rest);
	if (span_number(word, &header->period) &&
	    (field_width(text, word) >= PERIOD_WIDTH ||
	     (is_id_or_cpu(before) && !span_number(before, &(uint64_t){ 0 })))) {
		header->has_period = true;
		text = rest;
	}
	parse_before_time(text, header);
}

/* A name such as "tmux: server" has a word that ends in a colon, too. */
static bool parse_event(struct span line, struct perf_header *header)
{
	struct span rest = line, word;

	while (take_label(line, &rest, &word)) {
		struct span before = line;

		drop_word(&before, word);
		if (span_empty(word) ||
		    !(is_id_or_cpu(last_word(before)) || span_first(word, ':') ||
		      span_empty(rest) || span_starts(rest, "  ")))
			continue;
		header->event = word;
		header->tail = rest;
		header->signs = is_id_or_cpu(last_word(before)) ? SIGN_EVENT : 0;
		parse_untimed(before, header);
		return true;
	}
	return false;
}

void perf_parse_header(struct span line, struct perf_header *header)
{
	struct span none = { line.end, line.end };

	*header = (struct perf_header){ .who = none, .event = none, .tail = none };
	if (parse_timed(line, header)) {
		header->signs = SIGN_TIME | (span_empty(header->event) ? 0 : SIGN_EVENT);
	} else if (!parse_event(line, header)) {
		header->tail = perf_tail_frame(line);
		line.end = header->tail.start;
		parse_untimed(line, header);
	}
}

bool perf_is_late_field(struct span word)
{
	if (span_starts(word, "("))
		return false;
	/* A branch is FROM/TO/PREDICTED/IN-TRANSACTION/ABORTED/CYCLES. */
	if (span_first(word, '/'))
		return span_find(word, "/-/-/") || span_find(word, "/X/-/") ||
		       span_find(word, "/X/A/") || span_find(word, "/-/A/");
	return span_starts(word, "ABI:") || span_is(word, "ilen:") || span_is(word, "insn:") ||
	       span_is(word, "IPC:");
}

bool perf_is_page_size(struct span word)
{
	return span_is(word, "N/A") || (take_number(&word, &(uint64_t){ 0 }) &&
					span_length(word) == 1 && made_of(word, "BKMG"));
}

static bool has_object(struct span text)
{
	return span_ends(text, ")") || span_find(text, " (/") || span_find(text, " ([");
}

/*
 * It is the last address: with `-F addr`, that of the data comes first. But one without a symbol,
 * after one that has a symbol, is the physical address.
 */
struct span perf_tail_frame(struct span tail)
{
	struct span rest = tail, frame = { tail.end, tail.end };
	const char *address = NULL; /* the field of the latest, while no symbol has followed it */
	bool named = false;

	for (skip_blanks(&rest); !span_empty(rest);) {
		const char *field = rest.start;
		struct span word = take_word(&rest);

		while (field > tail.start && is_blank(field[-1]))
			field--;
		if (!span_empty(frame) && (perf_is_late_field(word) ||
					   span_starts((struct span){ field, word.end }, "\t\t")))
			break;
		if (span_hex(word, &(uint64_t){ 0 }) &&
		    (word.end - field >= ADDRESS_WIDTH ||
		     (field == tail.start && has_object(tail) && perf_is_frame(tail)))) {
			address = field;
			frame = named ? frame : (struct span){ field, word.end };
		} else if (!span_empty(frame) && !perf_is_page_size(word)) {
			frame = (struct span){ address ?: frame.start, word.end };
			address = NULL;
			named = true;
		}
	}
	return frame;
}

struct span perf_parse_task(const struct perf_header *header, struct task *task)
{
	struct span name = header->who, word = last_word(name);

	if ((header->signs || field_width(name, word) >= TID_WIDTH) && parse_ids(word, task))
		drop_word(&name, word);
	return span_trim(name);
}

static struct span without_modifiers(struct span event)
{
	const char *colon = span_last(event, ':');

	if (colon && made_of((struct span){ colon + 1, event.end }, MODIFIERS))
		event.end = colon;
	return event;
}

struct span perf_event_base(struct span event)
{
	struct span rest = event = without_modifiers(event), unit, name;

	unit = take_until(&rest, '/');
	name = take_until(&rest, '/');
	if (span_empty(name))
		return event;
	/* Arm names a kind of core, as in "armv8_cortex_a53". */
	if (!span_is(unit, "cpu") && !span_starts(unit, "cpu_") && !span_starts(unit, "armv") &&
	    !span_starts(unit, "apple_"))
		return span_starts(name, "period=") || span_starts(name, "freq=") ? unit : event;
	name = take_until(&name, ',');
	return span_first(name, '=') ? event : without_modifiers(name);
}
