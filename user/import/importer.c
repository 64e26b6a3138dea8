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
	if (span_length(*line) <= IMPORT_LINE_LIMIT)
		return true;
	reading->status = msg_error("%s, line %" PRIu64 ": longer than the limit of %d MiB",
				    stream->name, reading->line, IMPORT_LINE_LIMIT >> 20);
	return false;
}

void reading_reject(struct reading *reading, struct span line)
{
	struct span quote = span_trim(line);
	bool cut = span_length(quote) > QUOTE_LENGTH;

	if (!reading->in_data) {
		if (!reading->titles++)
			reading->first_title = reading->line;
		return;
	}
	if (!reading->bad_lines++)
		reading->first_bad_line = reading->line;
	if (reading->bad_lines > BAD_LINES_SHOWN)
		return;
	if (cut)
		quote.end = quote.start + QUOTE_LENGTH;
	msg_warning("%s, line %" PRIu64 ": not %s: '%s%s'", reading->stream->name, reading->line,
		    import_format(reading->import), span_string(quote, &reading->text),
		    cut ? "..." : "");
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

uint32_t reading_stack(struct reading *reading)
{
	struct stack stack = { reading->frames.items, reading->frames.count };

	return catalog_add_stack(reading->recording->catalog, &stack);
}
