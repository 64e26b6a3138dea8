// SPDX-License-Identifier: GPL-2.0
/*
 * Imports stacks that are listed a frame to a line, nearest first, as by bcc's tools and DTrace:
 *
 *	    vfs_write			  cat			80 bytes in 5 allocations from stack
 *	    -    cat (812)		      unix`idle+0x10		main+0x6d [app]
 *	        30			       30
 *
 * If nothing is counted, as when a script prints each stack that it meets, each counts once.
 */
#include "base/message.h"
#include "base/units.h"
#include "import/symbol.h"

#define EVENT_LINES 2 /* what a script may print about the event of each stack */
#define DTRACE_INDENT 14 /* of frames; keys have less */

struct listing {
	struct reading *reading;
	ARRAY(struct frame) keys; /* DTrace's, which become the outermost frames */
	ARRAY(struct event) report; /* memleak's latest, which includes all before it */
	struct event sample;
	size_t own; /* where the task's frames begin, after its waker's */
	uint64_t line; /* where the stack began; 0 between stacks */
	uint64_t reports_replaced;
	uint64_t texts; /* lines of other text since the latest stack */
	uint64_t scale; /* of counts */
	bool counted; /* a count follows each stack */
	bool indented; /* so a line that is not is no part of a stack */
	bool dtrace;
	bool leak; /* the stack's weight came before it */
};

/* "-   cat (812)" from most tools, and "cat [812]" from stackcount. */
static bool parse_task(struct span text, struct span *comm, uint64_t *pid)
{
	struct span id = take_last_word(&text);
	bool dashed = take_prefix(&text, "- ") || take_prefix(&text, "-\t");

	*comm = span_trim(text);
	if (take_prefix(comm, "b'"))
		take_suffix(comm, "'");
	return take_prefix(&id, dashed ? "(" : "[") && take_suffix(&id, dashed ? ")" : "]") &&
	       span_number(id, pid);
}

/* "waker: NAME PID" and "target: NAME PID", from offwaketime; wakeuptime has no ids. */
static bool parse_task_line(struct span text, struct span *comm, uint64_t *pid)
{
	if (!take_prefix(&text, "waker: ") && !take_prefix(&text, "target: "))
		return false;
	*comm = text = span_trim(text);
	*pid = 0;
	if (span_number(take_last_word(&text), pid) && !span_empty(text))
		*comm = text;
	return true;
}

static bool parse_leak(struct span text, uint64_t *bytes)
{
	return take_number(&text, bytes) && span_starts(text, " bytes in ") &&
	       span_ends(text, " allocations from stack");
}

static bool is_count(struct span text)
{
	return span_number(span_trim(text), &(uint64_t){ 0 });
}

static bool is_name(struct span text)
{
	for (const char *at = text.start; at < text.end; at++)
		if (is_blank(*at) || *at == ';' || *at == ':' || *at == '<')
			return false;
	return !span_hex(text, &(uint64_t){ 0 });
}

static enum likeness recognize(struct span line)
{
	struct span text = span_trim(line), comm, rest = text;
	struct printed_frame symbol = symbol_parse(text);
	uint64_t number;

	if ((*text.start == '-' && parse_task(text, &comm, &number)) || parse_leak(text, &number))
		return SURE;
	if (span_starts(text, "Tracing ") && span_find(text, " functions for \""))
		return LIKELY;
	if (!is_blank(*line.start))
		return UNLIKE;
	if (parse_task_line(text, &comm, &number))
		return LIKELY;
	/* With an address before it, it is perf's frame, and with a size the kernel's. */
	if ((symbol.has_offset || span_first(text, '`')) && !symbol.has_size &&
	    !span_hex(take_word(&rest), &number) && !span_first(text, ';') &&
	    !span_starts(text, "=>") && !span_first(symbol.name, ' '))
		return LIKELY;
	return is_count(text) || is_name(text) ? POSSIBLE : UNLIKE;
}

static void start_stack(struct listing *listing)
{
	if (listing->line)
		return;
	listing->line = listing->reading->line;
	listing->texts = 0;
	listing->reading->in_data = true;
	listing->reading->frames.count = listing->keys.count = listing->own = 0;
	listing->sample = (struct event){ .kind = EVENT_SAMPLE };
}

static void end_stack(struct listing *listing, uint64_t weight)
{
	struct reading *reading = listing->reading;

	reading->data_lines += reading->frames.count + 1;
	symbol_find_kernel(reading, listing->own);
	while (listing->keys.count)
		array_push(&reading->frames, listing->keys.items[--listing->keys.count]);
	reading_too_deep(reading, reading->frames.count);
	listing->sample.stack = reading->frames.count ? reading_stack(reading) : 0;
	listing->sample.weight = weight;
	reading_set_unit(reading, listing->leak ? "bytes" : "samples");
	if (listing->leak)
		array_push(&listing->report, listing->sample);
	else
		reading_push(reading, &listing->sample);
	listing->line = 0;
	listing->leak = false;
}

/* The line that was just read is not part of the stack before it. */
static void settle(struct listing *listing)
{
	struct reading *reading = listing->reading;

	if (!listing->line)
		return;
	if (listing->leak || !listing->counted) {
		listing->sample.count = !listing->leak;
		end_stack(listing, listing->leak ? listing->sample.weight : 1);
		return;
	}
	reading->line--;
	reading_reject_since(reading, listing->line, span_of("a stack without its count"));
	reading->line++;
	listing->line = 0;
}

static void add_frame(struct listing *listing, struct frame frame)
{
	array_push(&listing->reading->frames, frame);
	reading_too_deep(listing->reading, listing->reading->frames.count);
}

/* bcc's folded output has "--" before a waker, and "-" before the kernel. */
static bool read_divider(struct listing *listing, struct span text)
{
	struct span first = take_word(&text);
	bool waker = span_is(text, "--");

	if (!(span_is(first, "--") || span_is(first, "-")) || !(waker || span_empty(text)))
		return false;
	add_frame(listing, symbol_mark(listing->reading, span_of(waker ? "--" : "-")));
	listing->own = waker ? listing->reading->frames.count : listing->own;
	return true;
}

static bool read_key(struct listing *listing, struct span line)
{
	struct span text = span_trim(line), key = text;
	uint64_t count;
	bool counted;

	if (!listing->dtrace || text.start - line.start >= DTRACE_INDENT || span_first(text, '`') ||
	    symbol_is_address(text))
		return false;
	counted = span_number(take_last_word(&key), &count) && listing->reading->frames.count;
	array_push(&listing->keys, symbol_mark(listing->reading, counted ? key : text));
	if (counted)
		end_stack(listing, count);
	return true;
}

static void read_part(struct listing *listing, struct span line)
{
	struct reading *reading = listing->reading;
	struct span text = span_trim(line), comm;
	struct printed_frame symbol;
	uint64_t number;
	bool names_task;

	start_stack(listing);
	if (span_number(text, &number) && !listing->leak) {
		if (__builtin_mul_overflow(number, listing->scale, &number))
			settle(listing);
		else
			end_stack(listing, number);
	} else if ((names_task = parse_task_line(text, &comm, &number)) ||
		   parse_task(text, &comm, &number)) {
		if (names_task && !reading->frames.count)
			add_frame(listing, symbol_mark(reading, comm));
		else
			listing->sample.task = reading_task(reading, comm, number, number);
	} else if (!read_divider(listing, text) && !read_key(listing, line)) {
		symbol = symbol_parse(text);
		add_frame(listing, symbol_frame(reading, &symbol));
	}
}

/* DTrace's "CPU ID FUNCTION:NAME", and the probe that fired. */
static bool is_probe(struct span text)
{
	struct span cpu = take_word(&text), id = take_word(&text);

	return is_count(cpu) && is_count(id) && span_first(text, ':');
}

/* What the tools print between stacks. */
static bool is_remark(struct span text)
{
	return is_probe(text) || span_starts(text, "addr = ") || span_is(text, "^C") ||
	       span_is(text, "Detaching...") || span_find(text, "Hit Ctrl-C") ||
	       (span_length(text) == strlen("12:00:00") && text.start[2] == ':' &&
		text.start[5] == ':');
}

static bool is_text(const struct listing *listing, struct span line)
{
	struct span text = span_trim(line);
	struct printed_frame symbol;

	if (is_remark(text) || (listing->indented && !is_blank(*line.start)))
		return true;
	if (listing->counted || listing->leak)
		return !listing->indented && span_first(text, ' ') && !listing->line &&
		       !symbol_parse(text).has_offset;
	/* With no count to end a stack, only the form of a frame tells it from other text. */
	symbol = symbol_parse(text);
	return !symbol.has_offset && span_empty(symbol.module) && !symbol_is_address(symbol.name) &&
	       !span_is(symbol.name, "[unknown]");
}

static void read_text(struct listing *listing, struct span text)
{
	struct reading *reading = listing->reading;

	settle(listing);
	if (span_ends(text, " stacks with outstanding allocations:")) {
		listing->reports_replaced += !!listing->report.count;
		listing->report.count = 0;
	} else if (span_find(text, " time (us) ") && !reading->import->options.unit &&
		   !reading->recording->run.unit) {
		reading_set_unit(reading, "ns");
		listing->scale = 1000;
	} else if (!is_remark(text) && (listing->counted || ++listing->texts > EVENT_LINES)) {
		reading_reject(reading, text);
	} else {
		reading_pass(reading);
	}
}

static void read_line(struct listing *listing, struct span line)
{
	struct span text = span_trim(line);
	uint64_t bytes;

	line.end = text.end;
	if (span_empty(text) || *text.start == '#') {
		/* DTrace puts a blank line between the stacks of one key. */
		if (!listing->counted && !listing->leak)
			settle(listing);
	} else if (parse_leak(text, &bytes)) {
		settle(listing);
		start_stack(listing);
		listing->leak = true;
		listing->sample.weight = bytes;
	} else if (is_text(listing, line)) {
		read_text(listing, text);
	} else {
		read_part(listing, line);
	}
}

static void survey(struct listing *listing)
{
	struct span window = import_window(listing->reading->stream), line;

	while (preview_next(&window, &line)) {
		struct span rest = line;

		listing->indented |= is_blank(*line.start);
		listing->dtrace |= !!span_first(line, '`');
		listing->counted |= is_count(line) ||
				    (listing->dtrace && is_count(take_last_word(&rest)));
	}
}

static void read_listing(struct reading *reading)
{
	struct listing listing = { reading, .scale = 1 };
	struct span line;

	survey(&listing);
	while (reading_next(reading, &line))
		read_line(&listing, line);
	reading->line++;
	settle(&listing);
	for (size_t i = 0; i < listing.report.count; i++)
		reading_push(reading, &listing.report.items[i]);
	if (listing.reports_replaced)
		msg_status(
			"%s: read the last of %s reports, since each repeats what is still allocated",
			reading->stream->name, format_count(listing.reports_replaced + 1).text);
	array_free(&listing.report);
	array_free(&listing.keys);
}

const struct importer listing_importer = {
	.names = { "bcc", "dtrace" },
	.format = "stacks as bcc or DTrace lists them",
	.things = "stacks",
	.others = "of other text",
	.recognize = recognize,
	.read = read_listing,
};
