// SPDX-License-Identifier: GPL-2.0
/* Imports the text of `perf script`. perf_line.h shows its form. */
#include "base/alloc.h"
#include "import/event_choice.h"
#include "import/perf_stack.h"

#define SIDE_BAND "PERF_RECORD_"

enum state {
	BETWEEN,
	IN_SAMPLE,
	IN_OTHER, /* of an event that is not wanted */
	AFTER_UNSURE_LINE, /* after a line that is a header only if a frame follows */
	ADRIFT, /* after a header that could not be read */
};

struct perf {
	struct reading *reading;
	struct event_choice events;
	struct perf_stack stack;
	struct parse_cache tasks;
	struct event sample;
	enum state state;
	uint8_t signs; /* of most headers; if any, nothing else ends a sample, not even a blank line */
	bool after_blank;
	bool chained; /* the sample has a call graph */
	bool any_chained;
	bool any_named; /* frames have more than an address */
	bool any_tabbed;
	struct buffer unsure_line;
};

static bool is_frame(struct span line)
{
	struct span rest = span_trim(line), second;
	struct perf_header header;

	if (!perf_is_frame(line))
		return false;
	take_word(&rest);
	second = take_word(&rest);
	/* No symbol starts as the fields after a name like "dd" do. */
	if (span_empty(second) ||
	    !(is_hex(*second.start) || *second.start == '[' || *second.start == '-'))
		return true;
	if (*line.start != '\t' && span_hex(second, &(uint64_t){ 0 }) &&
	    second.end - line.start > 2L * ADDRESS_WIDTH)
		return false;
	perf_parse_header(line, &header);
	return !header.signs;
}

static uint8_t signs_of(struct span line)
{
	struct perf_header header;

	perf_parse_header(line, &header);
	return is_frame(line) ? 0 : header.signs;
}

static enum likeness recognize(struct span line)
{
	struct span frame = perf_tail_frame(line), rest = span_trim(line);
	uint8_t signs = signs_of(line);

	if (is_frame(line)) {
		take_word(&rest);
		return *line.start == '\t' || span_ends(rest, ")") ? LIKELY : POSSIBLE;
	}
	if (signs)
		return signs == (SIGN_TIME | SIGN_EVENT) ? LIKELY : POSSIBLE;
	/* Folded stacks may have their counts in a column, which is as wide as an address. */
	return !span_empty(frame) && !span_number(take_last_word(&frame), &(uint64_t){ 0 }) ?
		       POSSIBLE :
		       UNLIKE;
}

/* What other fields and options add: source lines, source code, registers and instructions. */
static bool is_extra(struct span line)
{
	struct span rest = span_trim(line), word;

	if (span_starts(rest, "|"))
		return true;
	word = take_word(&rest);
	if (perf_is_late_field(word) || perf_is_page_size(word))
		return true;
	if (!is_blank(*line.start) ||
	    !(span_ends(word, "]") || (span_first(word, ':') && !span_ends(word, ":"))))
		return false;
	/* Without call graphs, the late fields follow the source line. */
	word = take_word(&rest);
	return span_empty(word) || span_is(word, "(inlined)") || perf_is_late_field(word) ||
	       perf_is_page_size(word) || span_hex(word, &(uint64_t){ 0 });
}

/*
 * After a call graph, the fields that follow the frame have a line of their own, and some begin
 * with an address: that of the physical page, or of an instruction between two branches.
 */
static bool follows_frames(struct perf *perf, struct span line)
{
	struct span rest = span_trim(line), address = take_word(&rest), word = take_word(&rest);
	bool named = !span_empty(word) && !perf_is_late_field(word) && !perf_is_page_size(word);
	bool tabbed = *line.start == '\t';

	if (perf->chained && (named ? span_length(address) == ADDRESS_WIDTH &&
					      *address.end == '\t' && !span_ends(line, ")") :
				      perf->any_named || (perf->any_tabbed && !tabbed)))
		return true;
	perf->any_named |= named;
	perf->any_tabbed |= tabbed;
	return false;
}

static void end_sample(struct perf *perf)
{
	struct reading *reading = perf->reading;

	if (perf->state == IN_SAMPLE) {
		perf->sample.stack = reading->frames.count ? reading_stack(reading) : 0;
		perf->any_chained |= perf->chained;
		reading_push(reading, &perf->sample);
	}
	reading->data_lines += perf->chained ? reading->frames.count : 0;
	perf->state = BETWEEN;
	perf->chained = false;
	perf->stack.latest = NULL;
	reading->frames.count = 0;
}

static uint32_t task_of(struct perf *perf, const struct perf_header *header)
{
	const struct cache_entry *entry = parse_cache_find(&perf->tasks, header->who);
	struct task task = { 0 };
	uint32_t id;

	if (entry) {
		memcpy(&id, entry->data, sizeof(id));
		return id;
	}
	if (span_empty(header->who))
		return 0;
	task.comm = span_string(perf_parse_task(header, &task), &perf->reading->text);
	task.key = task.tid;
	id = catalog_add_task(perf->reading->recording->catalog, &task);
	parse_cache_tidy(&perf->tasks);
	parse_cache_add(&perf->tasks, header->who, &id, sizeof(id));
	return id;
}

static bool read_side_band(struct perf *perf, const struct perf_header *header)
{
	struct span tail = span_trim(header->tail);
	uint64_t lost;

	if (take_prefix(&tail, SIDE_BAND "LOST lost ") && take_number(&tail, &lost)) {
		reading_lose(perf->reading, lost);
		return true;
	}
	if (!span_starts(header->event, SIDE_BAND) && !span_starts(tail, SIDE_BAND))
		return false;
	reading_pass(perf->reading);
	return true;
}

static const char *unit_of(const struct perf_header *header, struct buffer *text)
{
	struct span base = perf_event_base(header->event);

	if (!header->has_period)
		return "samples";
	if (span_is(base, "cpu-clock") || span_is(base, "task-clock") ||
	    span_is(base, "offcpu-time"))
		return "ns";
	return span_empty(base) ? "events" : span_string(base, text);
}

static void start_sample(struct perf *perf, const struct perf_header *header)
{
	struct run *run = &perf->reading->recording->run;
	struct span frame;

	end_sample(perf);
	reading_accept(perf->reading);
	perf->state = IN_OTHER;
	if (read_side_band(perf, header) ||
	    !event_choice_admit(&perf->events, perf->reading, header->event))
		return;
	if (!run->unit)
		run->unit = xstrdup(unit_of(header, &perf->reading->text));
	perf->state = IN_SAMPLE;
	perf->sample = (struct event){ .kind = EVENT_SAMPLE,
				       .time = header->time,
				       .task = task_of(perf, header),
				       .cpu = header->cpu,
				       .count = 1,
				       .weight = header->has_period ? header->period : 1 };
	frame = perf_tail_frame(header->tail);
	if (!span_empty(frame))
		perf_stack_add(&perf->stack, frame);
}

static void settle_unsure_line(struct perf *perf, bool frame_follows)
{
	struct span line = { perf->unsure_line.data,
			     perf->unsure_line.data + perf->unsure_line.length };
	struct perf_header header;

	if (perf->state != AFTER_UNSURE_LINE)
		return;
	perf->state = BETWEEN;
	if (frame_follows) {
		perf_parse_header(line, &header);
		start_sample(perf, &header);
	} else {
		perf->reading->line--;
		reading_reject(perf->reading, line);
		perf->reading->line++;
	}
}

static void read_frame(struct perf *perf, struct span line)
{
	struct span none = { line.start, line.start };
	bool tabbed = *line.start == '\t';

	settle_unsure_line(perf, true);
	if (perf->state == BETWEEN && !perf->signs) {
		start_sample(perf, &(struct perf_header){ none, none, none });
		/* With neither a header nor a tab, it is a whole sample. */
		if (!tabbed && !perf->after_blank && !perf->any_chained) {
			perf_stack_add(&perf->stack, line);
			end_sample(perf);
			return;
		}
	}
	if (perf->state == BETWEEN || perf->state == ADRIFT) {
		reading_reject(perf->reading, line);
		return;
	}
	/* What looked like a frame in the header was its payload. */
	if (!perf->chained)
		perf->reading->frames.count = 0;
	perf->chained = true;
	perf_stack_add(&perf->stack, line);
	perf_stack_follow(&perf->stack);
}

static void read_comment(struct reading *reading, struct span line)
{
	struct run *run = &reading->recording->run;
	char **fact = take_prefix(&line, "# hostname : ")   ? &run->host :
		      take_prefix(&line, "# os release : ") ? &run->kernel :
		      take_prefix(&line, "# arch : ")	    ? &run->arch :
							      NULL;

	if (fact && !*fact)
		*fact = xstrdup(span_string(line, &reading->text));
}

/* A title may look like one, as in "Run 3 results:". */
static bool is_header(const struct perf *perf, const struct perf_header *header)
{
	if (!perf->signs)
		return header->signs || !span_empty(perf_tail_frame(header->tail));
	return (header->signs & perf->signs) == perf->signs || span_find(header->tail, SIDE_BAND) ||
	       (perf->reading->in_data && header->signs & SIGN_TIME);
}

static void read_other(struct perf *perf, struct span line)
{
	struct perf_header header;

	settle_unsure_line(perf, false);
	perf_parse_header(line, &header);
	if (!span_starts(line, "# ") && is_header(perf, &header)) {
		start_sample(perf, &header);
		/* Without call graphs the next line is a header, which may start as a frame does. */
		if (!perf->reading->frames.count)
			perf->chained = perf_stack_follow(&perf->stack);
	} else if (*line.start == '#') {
		read_comment(perf->reading, line);
	} else if (span_starts(span_trim(line), SIDE_BAND)) {
		reading_pass(perf->reading);
	} else if (is_extra(line)) {
		return;
	} else if (!perf->signs && (perf->state == BETWEEN || !perf->chained)) {
		end_sample(perf);
		perf->state = AFTER_UNSURE_LINE;
		perf->unsure_line.length = 0;
		buffer_add(&perf->unsure_line, line.start, span_length(line));
	} else {
		reading_reject(perf->reading, line);
		if (perf->after_blank && perf->chained) {
			end_sample(perf);
			perf->state = ADRIFT;
		}
	}
}

static void read_line(struct perf *perf, struct span raw)
{
	struct span line = { raw.start, span_trim(raw).end };

	if (span_empty(span_trim(line))) {
		settle_unsure_line(perf, false);
		if (!perf->signs)
			end_sample(perf);
		perf->after_blank = true;
		return;
	}
	if (!is_frame(line))
		read_other(perf, line);
	else if (!follows_frames(perf, line))
		read_frame(perf, raw);
	perf->after_blank = false;
}

static uint8_t usual_signs(struct span preview)
{
	size_t counts[(SIGN_TIME | SIGN_EVENT) + 1] = { 0 };
	uint8_t usual = SIGN_TIME | SIGN_EVENT;
	struct span line;

	while (preview_next(&preview, &line))
		counts[signs_of(line)]++;
	for (uint8_t signs = usual; signs; signs--)
		if (counts[signs] > counts[usual])
			usual = signs;
	return counts[usual] ? usual : 0;
}

static void read_perf(struct reading *reading)
{
	struct perf perf = { reading, .stack.reading = reading,
			     .signs = usual_signs(import_preview(reading->stream)) };
	struct span line;

	while (reading_next(reading, &line))
		read_line(&perf, line);
	reading->line++;
	settle_unsure_line(&perf, false);
	end_sample(&perf);
	event_choice_finish(&perf.events, reading);
	if (!perf.any_chained)
		reading_remark(reading,
			       "the samples have no call graphs; 'perf record -g' records them");
	perf_stack_free(&perf.stack);
	parse_cache_free(&perf.tasks);
	buffer_free(&perf.unsure_line);
}

const struct importer perf_importer = {
	.names = { "perf" },
	.format = "perf script text",
	.things = "samples",
	.others = "of records that are no samples",
	.recognize = recognize,
	.read = read_perf,
};
