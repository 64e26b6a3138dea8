// SPDX-License-Identifier: GPL-2.0
/* Tells formats apart by their content, and names those that are not read. */
#include "base/message.h"
#include "codec/decompress.h"
#include "import/converter.h"
#include "import/importer.h"
#include "import/text/unpack.h"

/* Of importers that are equally sure of a line, the first gets its vote. */
static const struct importer *const importers[] = {
	&graph_importer, &ftrace_importer, &bpftrace_importer,	 &listing_importer,
	&perf_importer,	 &folded_importer, &kernel_log_importer,
};

#define MADE_FROM "give ktrail the recording or the text that it was made from"

/* In a remedy, '@' stands for the file. */
static const struct foreign_format {
	const char *mark;
	const char *what;
	const char *remedy;
} magics[] = {
	{ "\xfd\x37zXZ", "compressed with xz", "use: xz -dc @ | ktrail COMMAND" },
	{ "BZh91AY&SY", "compressed with bzip2", "use: bzip2 -dc @ | ktrail COMMAND" },
	{ "PK\x03\x04", "a zip archive", "use: unzip -p @ | ktrail COMMAND" },
	{ "\x7f\x45LF", "a program or a core dump", "to profile a program: ktrail profile cpu -- @" },
	{ "<?xml", "an SVG or other XML", MADE_FROM },
	{ "<svg", "an SVG", MADE_FROM },
	{ "<!DOCTYPE", "a web page", MADE_FROM },
}, texts[] = {
	/* A mark that begins with '^' must begin the line. */
	{ "^\x1b[", "text with a terminal's colour codes", "save it again with --color=never" },
	{ "^{", "JSON" },
	{ "^[{", "JSON" },
	{ "^\"", "JSON or CSV" },
	{ "] | ", "a call tree, as ktrail or uftrace prints it", MADE_FROM },
	{ "%  ", "a report, as perf or ktrail prints it", MADE_FROM },
	{ ") = ", "the output of strace or ltrace" },
};

struct format_votes {
	uint64_t votes[ARRAY_SIZE(importers)];
	uint64_t text_votes[ARRAY_SIZE(texts)];
	size_t likely[ARRAY_SIZE(importers)]; /* lines */
	size_t lines;
	size_t winner;
};

static bool bears(struct span line, const char *mark)
{
	return *mark == '^' ? span_starts(span_trim(line), mark + 1) : !!span_find(line, mark);
}

static void vote(struct format_votes *format_votes, struct span line, const struct prefix *prefix)
{
	enum likeness most = UNLIKE;
	size_t best = 0;

	format_votes->lines++;
	for (size_t i = 0; i < ARRAY_SIZE(importers) && most != SURE; i++) {
		enum likeness likeness = importers[i]->recognize(line);

		/* Any message may end in a number. */
		if (prefix->logged && likeness == POSSIBLE && !importers[i]->in_logs)
			likeness = UNLIKE;
		if (prefix->logged && importers[i] == &kernel_log_importer)
			likeness = MAX(likeness, POSSIBLE);
		if (likeness > most) {
			most = likeness;
			best = i;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(texts) && most < LIKELY && !prefix->logged; i++) {
		if (bears(line, texts[i].mark)) {
			format_votes->text_votes[i]++;
			return;
		}
	}
	/* No number of lines in a window outweighs one of a higher likeness. */
	format_votes->votes[best] += most ? 1ULL << 21 * (most - POSSIBLE) : 0;
	format_votes->likely[best] += most >= LIKELY;
}

static size_t place_of_most(const uint64_t *votes, size_t count)
{
	size_t best = 0;

	for (size_t i = 1; i < count; i++)
		best = votes[i] > votes[best] ? i : best;
	return best;
}

static struct format_votes elect(struct span text, size_t most_lines)
{
	struct format_votes format_votes = { 0 };
	struct prefix prefix;
	struct span line;

	while (format_votes.lines < most_lines && preview_next_logged(&text, &line, &prefix))
		vote(&format_votes, line, &prefix);
	format_votes.winner = place_of_most(format_votes.votes, ARRAY_SIZE(importers));
	return format_votes;
}

static int list_formats(void)
{
	msg_hint(
		"ktrail reads its own recordings, crash dumps, perf.data, trace.dat, the text of perf script, "
		"ftrace, bpftrace, bcc and DTrace, folded stacks and kernel logs");
	return -1;
}

static int refuse_foreign(const struct foreign_format *foreign, const char *verb, const char *name,
			  const char *path)
{
	const char *quote = path && strpbrk(path, " \t\"$&()*;<>?[\\]`|") ? "'" : "";
	const char *at = strchr(foreign->remedy ?: "", '@');

	msg_error("%s %s %s, which ktrail does not read", name, verb, foreign->what);
	if (!foreign->remedy)
		return list_formats();
	if (at)
		msg_hint("%.*s%s%s%s%s", (int)(at - foreign->remedy), foreign->remedy, quote,
			 path ?: "FILE", quote, at + 1);
	else
		msg_hint("%s", foreign->remedy);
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
	if (span_first(preview, 0))
		msg_hint("it has NUL bytes; if it is UTF-16 without a byte-order mark, "
			 "convert it with iconv");
	return list_formats();
}

int import_recognize(struct import *import, struct stream *stream, const char *path)
{
	struct format_votes format_votes;
	size_t text;

	for (size_t i = 0; i < ARRAY_SIZE(magics); i++)
		if (stream_starts(stream, magics[i].mark, strlen(magics[i].mark)))
			return refuse_foreign(&magics[i], "is", stream->name, path);
	if (unpack_tool_data(stream, path))
		return -1;
	unpack_text(stream);
	format_votes = elect(import_preview(stream), PREVIEW_LINES);
	/* What matters in a log may come late, and so may calls among ftrace's other events. */
	if (format_votes.likely[format_votes.winner] <= format_votes.lines / 2 ||
	    importers[format_votes.winner] == &ftrace_importer)
		format_votes = elect(import_window(stream), SIZE_MAX);
	if (stream->failed)
		return -1;
	text = place_of_most(format_votes.text_votes, ARRAY_SIZE(texts));
	if (format_votes.text_votes[text] > format_votes.votes[format_votes.winner])
		return refuse_foreign(&texts[text], "seems to be", stream->name, path);
	if (!format_votes.votes[format_votes.winner])
		return refuse_unknown(stream, import_preview(stream));
	import->importer = importers[format_votes.winner];
	import->likely = format_votes.likely[format_votes.winner];
	for (size_t i = 0; i < ARRAY_SIZE(importers); i++)
		if (i != format_votes.winner && format_votes.likely[i] && importers[i]->in_logs)
			import->rival = importers[i];
	return 0;
}

const char *const import_format_names[] = {
	"function_graph", "ftrace", "bpftrace",	    "bcc",    "perf",
	"folded",	  "dmesg",  "differential", "dtrace", NULL,
};

void import_configure(struct import *import, const struct import_options *options)
{
	import->options = *options;
	if (!options->format || !import->importer)
		return;
	import->rival = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(importers); i++)
		for (size_t n = 0; n < ARRAY_SIZE(importers[i]->names); n++)
			if (!strcmp(importers[i]->names[n] ?: "", options->format))
				import->importer = importers[i];
}
