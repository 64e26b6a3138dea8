// SPDX-License-Identifier: GPL-2.0
/* Tells formats apart by their content, and runs the importer. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "import/importer.h"
#include "import/unpack.h"

#define PREVIEW_LINES 64
#define PREVIEW_SIZE (64 << 10)

/* A line counts for the first that claims it, so the hardest to mistake come first. */
static const struct importer *const importers[] = { &graph_importer, &perf_importer,
						    &folded_importer };

/* In a remedy, '@' stands for the file. */
static const struct stranger {
	const char *magic;
	const char *what;
	const char *remedy;
} strangers[] = {
	{ "PERFILE2", "perf's own data", "use: perf script -i @ | ktrail COMMAND" },
	{ "2ELIFREP", "perf's own data", "use: perf script -i @ | ktrail COMMAND" },
	{ "\x17\x08\x44tracing", "trace-cmd's own data",
	  "use: trace-cmd report -i @ | ktrail COMMAND" },
	{ "\xfd\x37zXZ", "compressed with xz", "use: xz -dc @ | ktrail COMMAND" },
	{ "BZh91AY&SY", "compressed with bzip2", "use: bzip2 -dc @ | ktrail COMMAND" },
	{ "PK\x03\x04", "a zip archive", "use: unzip -p @ | ktrail COMMAND" },
};

bool preview_next(struct span *preview, struct span *line)
{
	while (!span_empty(*preview)) {
		struct span raw = take_until(preview, '\n'), text = span_trim(raw);

		*line = (struct span){ raw.start, text.end };
		if (!span_empty(text) && *text.start != '#')
			return true;
	}
	return false;
}

struct span import_preview(struct stream *stream)
{
	for (size_t size = PREVIEW_SIZE;; size *= 2) {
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

static int refuse_stranger(const struct stranger *stranger, const char *name, const char *path)
{
	const char *at = strchr(stranger->remedy, '@');
	const char *quote = path && strpbrk(path, " \t\"$&()*;<>?[\\]`|") ? "'" : "";

	msg_error("%s is %s, and ktrail reads the text made from it", name, stranger->what);
	msg_hint("%.*s%s%s%s%s", (int)(at - stranger->remedy), stranger->remedy, quote,
		 path ?: "FILE", quote, at + 1);
	return -1;
}

static int refuse_unknown(struct stream *stream, struct span preview)
{
	struct span rest = preview, line;

	if (!stream_peek(stream, 1))
		msg_error("%s is empty", stream->name);
	else if (span_empty(preview))
		msg_error("%s, line 1: longer than the limit of %d MiB", stream->name,
			  IMPORT_LINE_LIMIT >> 20);
	else if (!preview_next(&rest, &line))
		msg_error("%s holds no stacks or calls, only comments and blank lines",
			  stream->name);
	else
		msg_error("%s is not a ktrail recording, and holds no stacks or calls as text",
			  stream->name);
	msg_hint("ktrail reads what 'ktrail record' makes, 'perf script' text, folded stacks "
		 "and function_graph text");
	return -1;
}

static const struct importer *elect(struct span preview)
{
	size_t votes[ARRAY_SIZE(importers) + 1] = { 0 }, best = 0, i;
	struct span line;

	while (preview_next(&preview, &line)) {
		for (i = 0; i < ARRAY_SIZE(importers) && !importers[i]->recognize(line);)
			i++;
		votes[i]++;
	}
	for (i = 1; i < ARRAY_SIZE(importers); i++)
		if (votes[i] > votes[best])
			best = i;
	return votes[best] ? importers[best] : NULL;
}

int import_recognize(struct import *import, struct stream *stream, const char *path)
{
	struct span preview;

	for (size_t i = 0; i < ARRAY_SIZE(strangers); i++)
		if (stream_starts(stream, strangers[i].magic, strlen(strangers[i].magic)))
			return refuse_stranger(&strangers[i], stream->name, path);
	unpack_text(stream);
	preview = import_preview(stream);
	import->importer = elect(preview);
	if (stream->failed)
		return -1;
	return import->importer ? 0 : refuse_unknown(stream, preview);
}

const char *import_format(const struct import *import)
{
	return import->importer->format;
}

bool import_is_folded(const struct import *import)
{
	return import->importer == &folded_importer;
}

static int finish(struct reading *reading)
{
	const char *name = reading->stream->name;

	reading_flush(reading);
	if (reading->status)
		return reading->status;
	if (!reading->begun)
		return msg_error("%s looks like %s, but holds no %s", name,
				 import_format(reading->import), reading->import->importer->things);
	if (reading->titles)
		msg_status("%s: passed over %s line%s above the data (%sline %" PRIu64 ")", name,
			   format_count(reading->titles).text, plural(reading->titles),
			   reading->titles > 1 ? "the first is " : "", reading->first_title);
	if (reading->bad_lines)
		reading_remark(reading, "%s line%s of %s could not be read (%sline %" PRIu64 ")",
			       format_count(reading->bad_lines).text, plural(reading->bad_lines),
			       name, reading->bad_lines > 1 ? "the first is " : "",
			       reading->first_bad_line);
	return reading->sink->end(reading->sink);
}

int import_replay(struct import *import, struct recording *recording, struct stream *stream,
		  struct sink *sink)
{
	struct reading reading = { import, recording, stream, sink };
	int status;

	*recording = (struct recording){ .catalog = catalog_new() };
	import->importer->read(&reading);
	status = finish(&reading);
	array_free(&reading.frames);
	buffer_free(&reading.text);
	return status;
}
