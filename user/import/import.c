// SPDX-License-Identifier: GPL-2.0
/* Runs an importer, and accounts for the lines that it did not read. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/text.h"
#include "base/units.h"
#include "import/importer.h"

/* A command line, a banner and a "^C" say nothing against data that is unmistakable. */
#define USUAL_TITLES 4

const char *import_format(const struct import *import)
{
	return import->importer->format;
}

bool import_is_folded(const struct import *import)
{
	return import->importer == &folded_importer;
}

static const char *first_is(uint64_t count)
{
	return count > 1 ? "the first is " : "";
}

static int check_share_read(const struct reading *reading)
{
	uint64_t unread = reading->bad.count + reading->titles.count;
	uint64_t excused = reading->import->likely ? MIN(reading->titles.count, USUAL_TITLES) : 0;

	if (unread - excused <= reading->data_lines)
		return 0;
	msg_error(
		"%s seems to be %s, but %s of its %s lines cannot be read as that (%sline %" PRIu64
		")",
		reading->stream->name, import_format(reading->import), format_count(unread).text,
		format_count(unread + reading->data_lines).text, first_is(unread),
		reading->titles.first ?: reading->bad.first);
	msg_hint("remove what is not data, or name another format with --input-format");
	return -1;
}

static void report_passed(const struct reading *reading, const struct line_count *lines,
			  const char *what)
{
	if (lines->count)
		msg_status("%s: passed over %s line%s %s (%sline %" PRIu64 ")",
			   reading->stream->name, format_count(lines->count).text,
			   plural(lines->count), what, first_is(lines->count), lines->first);
}

static int finish(struct reading *reading)
{
	const struct importer *importer = reading->import->importer;
	const struct importer *rival = reading->import->rival;
	const struct line_count *bad = &reading->bad;
	const char *name = reading->stream->name;

	reading_flush(reading);
	if (reading->status)
		return reading->status;
	if (!reading->begun) {
		msg_error("%s looks like %s, but holds no %s", name, importer->format,
			  importer->things);
		if (importer->remedy)
			msg_hint("%s", importer->remedy);
		return -1;
	}
	if (check_share_read(reading))
		return -1;
	report_passed(reading, &reading->titles, "above the data");
	report_passed(reading, &reading->others, importer->others);
	if (rival && reading->others.count)
		msg_hint("some are %s, which --input-format %s reads", rival->format,
			 rival->names[0]);
	if (bad->count)
		reading_remark(reading, "%s line%s of %s could not be read (%sline %" PRIu64 ")",
			       format_count(bad->count).text, plural(bad->count), name,
			       first_is(bad->count), bad->first);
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
