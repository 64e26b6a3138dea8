/* SPDX-License-Identifier: GPL-2.0 */
/* What the importers share: reading lines, reporting bad ones, and pushing events. */
#ifndef IMPORT_IMPORTER_H
#define IMPORT_IMPORTER_H

#include "base/array.h"
#include "import/import.h"
#include "import/span.h"

#define IMPORT_BATCH 256

struct reading {
	struct import *import;
	struct recording *recording;
	struct stream *stream;
	struct sink *sink;
	int status; /* once it is not 0, no more lines come and no more events go */
	uint64_t line; /* the number of the latest */
	bool in_data; /* set by the importer: past any title, so odd lines are bad lines */
	bool begun;
	uint64_t titles;
	uint64_t first_title;
	uint64_t bad_lines;
	uint64_t first_bad_line;
	ARRAY(struct frame) frames; /* of the stack being read */
	struct buffer text; /* scratch */
	struct event batch[IMPORT_BATCH];
	size_t count;
};

struct importer {
	const char *format;
	const char *things; /* what an empty file lacks */
	/* Lines come as from preview_next(). */
	bool (*recognize)(struct span line);
	void (*read)(struct reading *reading);
};

extern const struct importer folded_importer;
extern const struct importer graph_importer;
extern const struct importer perf_importer;

/* The stream's first whole lines: enough to judge it by. Valid until it is read. */
struct span import_preview(struct stream *stream);

/* Takes the next line that is neither blank nor a comment, without the blanks at its end. */
bool preview_next(struct span *preview, struct span *line);

/* The next line as it is, without its LF. It is valid until the next call. */
bool reading_next(struct reading *reading, struct span *line);

/* What has been read ahead, for an importer that can tell a line's end by itself. */
static inline struct span reading_ahead(const struct reading *reading)
{
	const struct stream *stream = reading->stream;

	return (struct span){ stream_data(stream), stream->window.data + stream->window.length };
}

/* Counts the latest line as one that cannot be read, or as a title. */
void reading_reject(struct reading *reading, struct span line);

/* Refuses the file if a stack has more frames than the limit. */
bool reading_too_deep(struct reading *reading, size_t depth);

/* Adds a warning for every view of the run to show. */
void reading_remark(struct reading *reading, const char *format, ...) PRINTF_LIKE(2, 3);

/* The sink begins at the first, so the run's facts must be set by then. */
void reading_push(struct reading *reading, const struct event *event);
void reading_flush(struct reading *reading);

/* Interns `frames`, which are nearest first. */
uint32_t reading_stack(struct reading *reading);

#endif
