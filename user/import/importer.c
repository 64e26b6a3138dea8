// SPDX-License-Identifier: GPL-2.0
/* What the importers share: reading lines, reporting bad ones, and pushing events. */
#include "import/importer.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"

#define BAD_LINES_SHOWN 5
#define QUOTE_LENGTH 60
#define REMARK_LIMIT 1024
#define PREVIEW_SIZE (64 << 10)
#define WINDOW_SIZE (2 << 20)

bool preview_next_logged(struct span *preview, struct span *line, struct prefix *prefix)
{
	while (!span_empty(*preview)) {
		struct span raw = take_until(preview, '\n'), text;

		*prefix = take_line_prefix(&raw);
		text = span_trim(raw);
		*line = (struct span){ raw.start, text.end };
		if (!span_empty(text) && *text.start != '#')
			return true;
	}
	return false;
}

static struct span look_ahead(struct stream *stream, size_t size)
{
	for (;; size *= 2) {
		size_t length = stream_peek(stream, size);
		const char *start = stream_data(stream);
		struct span preview = { start, start + MIN(length, size) }, rest, line;
		unsigned int lines = 0;

		if (length < size)
			return preview;
		preview.end = span_last(preview, '\n') ?: start;
		for (rest = preview; lines < PREVIEW_LINES && preview_next(&rest, &line);)
			lines++;
		if (lines == PREVIEW_LINES || size > IMPORT_LINE_LIMIT)
			return preview;
	}
}

struct span import_preview(struct stream *stream)
{
	return look_ahead(stream, PREVIEW_SIZE);
}

struct span import_window(struct stream *stream)
{
	return look_ahead(stream, WINDOW_SIZE);
}

bool reading_next(struct reading *reading, struct span *line)
{
	struct stream *stream = reading->stream;
	const char *newline = NULL;
	size_t searched = 0, length;

	if (reading->status)
		return false;
	while (!newline && searched <= IMPORT_LINE_LIMIT &&
	       (length = stream_peek(stream, searched + 1)) > searched) {
		newline = memchr(reading_ahead(reading).start + searched, '\n', length - searched);
		searched = length;
	}
	if (stream->failed)
		reading->status = -1;
	if (stream->failed || !searched)
		return false;
	*line = reading_ahead(reading);
	line->end = newline ?: line->end;
	stream_skip(stream, span_length(*line) + !!newline);
	reading->line++;
	if (span_length(*line) <= IMPORT_LINE_LIMIT) {
		reading->prefix = take_line_prefix(line);
		return true;
	}
	reading->status = msg_error("%s, line %" PRIu64 ": longer than the limit of %d MiB",
				    stream->name, reading->line, IMPORT_LINE_LIMIT >> 20);
	return false;
}

bool reading_next_filled(struct reading *reading, struct span *line)
{
	while (reading_next(reading, line)) {
		struct span text = span_trim(*line);

		line->end = text.end;
		if (!span_empty(text) && *text.start != '#')
			return true;
	}
	return false;
}

static void count_line(struct line_count *lines, uint64_t line)
{
	lines->first = lines->count++ ? MIN(lines->first, line) : line;
}

void reading_pass_line(struct reading *reading, uint64_t line)
{
	count_line(&reading->others, line);
}

void reading_lose(struct reading *reading, uint64_t count)
{
	uint64_t *total = &reading->recording->run.lost[LOSS_IMPORTED];

	*total += MIN(count, UINT64_MAX - *total);
}

void reading_reject(struct reading *reading, struct span line)
{
	struct span quote = span_trim(line);
	bool cut = span_length(quote) > QUOTE_LENGTH;

	if (reading->prefix.logged && reading->import->importer->in_logs) {
		reading_pass(reading);
		return;
	}
	count_line(reading->in_data ? &reading->bad : &reading->titles, reading->line);
	if (!reading->in_data || reading->bad.count > BAD_LINES_SHOWN)
		return;
	if (cut)
		quote.end = quote.start + QUOTE_LENGTH;
	msg_warning("%s, line %" PRIu64 ": not %s: '%s%s'", reading->stream->name, reading->line,
		    import_format(reading->import), span_string(quote, &reading->text),
		    cut ? "..." : "");
}

void reading_reject_since(struct reading *reading, uint64_t first, struct span quote)
{
	reading_reject(reading, quote);
	for (uint64_t line = first; line < reading->line; line++)
		count_line(&reading->bad, line);
}

bool reading_too_deep(struct reading *reading, size_t depth)
{
	if (depth > IMPORT_DEPTH_LIMIT && !reading->status)
		reading->status = msg_error("%s, line %" PRIu64
					    ": a stack deeper than the limit of %s frames",
					    reading->stream->name, reading->line,
					    format_count(IMPORT_DEPTH_LIMIT).text);
	return depth > IMPORT_DEPTH_LIMIT;
}

void reading_remark(struct reading *reading, const char *format, ...)
{
	struct run *run = &reading->recording->run;
	char text[REMARK_LIMIT], *before = run->remarks;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	run->remarks = xasprintf("%s%s\n", before ?: "", text);
	free(before);
}

void reading_flush(struct reading *reading)
{
	if (reading->count && !reading->status)
		reading->status =
			reading->sink->events(reading->sink, reading->batch, reading->count);
	reading->count = 0;
}

void reading_push(struct reading *reading, const struct event *event)
{
	struct recording *recording = reading->recording;

	if (unlikely(!reading->begun) && !reading->status) {
		reading->begun = true;
		recording->run.start = event->time;
		recording->run.graph = true;
		reading->status =
			reading->sink->begin(reading->sink, &recording->run, recording->catalog);
	}
	recording->run.now = MAX(recording->run.now, event->time);
	recording->calls += event->kind == EVENT_ENTRY;
	recording->samples += event->kind == EVENT_SAMPLE;
	reading->batch[reading->count++] = *event;
	if (reading->count == IMPORT_BATCH)
		reading_flush(reading);
}

void reading_set_unit(struct reading *reading, const char *unit)
{
	struct run *run = &reading->recording->run;

	if (!run->unit)
		run->unit = xstrdup(reading->import->options.unit ?: unit);
}

uint32_t reading_task(struct reading *reading, struct span comm, uint32_t pid, uint32_t tid)
{
	struct task task = { tid, pid, tid, span_string(comm, &reading->text) };

	return catalog_add_task(reading->recording->catalog, &task);
}

uint32_t reading_stack(struct reading *reading)
{
	struct stack stack = { reading->frames.items, reading->frames.count };

	return catalog_add_stack(reading->recording->catalog, &stack);
}
