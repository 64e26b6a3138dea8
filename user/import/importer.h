/* SPDX-License-Identifier: GPL-2.0 */
/* What the importers share: reading lines, reporting bad ones, and pushing events. */
#ifndef IMPORT_IMPORTER_H
#define IMPORT_IMPORTER_H

#include "base/array.h"
#include "import/import.h"
#include "import/text/prefix.h"

#define IMPORT_BATCH 256
#define PREVIEW_LINES 64

struct line_count {
	uint64_t count;
	uint64_t first; /* its number */
};

struct reading {
	struct import *import;
	struct recording *recording;
	struct stream *stream;
	struct sink *sink;
	int status; /* once it is not 0, no more lines come and no more events go */
	uint64_t line; /* the number of the latest */
	bool in_data; /* set by the importer: past any title, so odd lines are bad lines */
	bool begun;
	struct prefix prefix; /* of the latest line */
	uint64_t data_lines; /* counted by the importer */
	struct line_count titles;
	struct line_count others; /* understood, but of no use: see reading_pass() */
	struct line_count bad;
	ARRAY(struct frame) frames; /* of the stack being read */
	struct buffer text; /* scratch */
	struct event batch[IMPORT_BATCH];
	size_t count;
};

/* How far one line shows a format. */
enum likeness {
	UNLIKE,
	POSSIBLE, /* so could a line of any other text be */
	LIKELY,
	SURE, /* even if the lines around it look like another format's */
};

struct importer {
	const char *names[2]; /* for --input-format */
	const char *format;
	const char *things; /* what an empty file lacks */
	const char *remedy; /* for that; or NULL */
	const char *others; /* says which lines reading_pass() was given, after "3 lines" */
	bool in_logs; /* it may lie among other messages */
	/* Lines come as from preview_next(). */
	enum likeness (*recognize)(struct span line);
	void (*read)(struct reading *reading);
};

extern const struct importer bpftrace_importer;
extern const struct importer folded_importer;
extern const struct importer ftrace_importer;
extern const struct importer graph_importer;
extern const struct importer kernel_log_importer;
extern const struct importer listing_importer;
extern const struct importer perf_importer;

/* The stream's first whole lines: PREVIEW_LINES at least, or a few MiB. Valid until it is read. */
struct span import_preview(struct stream *stream);
struct span import_window(struct stream *stream);

/* Takes the next line that is neither blank nor a comment, without its prefix or final blanks. */
bool preview_next_logged(struct span *preview, struct span *line, struct prefix *prefix);

static inline bool preview_next(struct span *preview, struct span *line)
{
	return preview_next_logged(preview, line, &(struct prefix){ 0 });
}

/* The next line, without its prefix or its LF. It is valid until the next call. */
bool reading_next(struct reading *reading, struct span *line);

/* The same for a line that is neither blank nor a comment, without its final blanks. */
bool reading_next_filled(struct reading *reading, struct span *line);

/* What has been read ahead, for an importer that can tell a line's end by itself. */
static inline struct span reading_ahead(const struct reading *reading)
{
	const struct stream *stream = reading->stream;

	return (struct span){ stream_data(stream), stream->window.data + stream->window.length };
}

/* Counts the latest line as one that cannot be read, or as a title. */
void reading_reject(struct reading *reading, struct span line);

/* The same for all from line `first` to the latest. */
void reading_reject_since(struct reading *reading, uint64_t first, struct span quote);

/* Counts the latest line as data that was read. */
static inline void reading_accept(struct reading *reading)
{
	reading->in_data = true;
	reading->data_lines++;
}

/* Counts a line as one that belongs in such a file, but gives no stack or call. */
void reading_pass_line(struct reading *reading, uint64_t line);

static inline void reading_pass(struct reading *reading)
{
	reading_pass_line(reading, reading->line);
}

/* Adds to the events that the file's writer says it dropped. */
void reading_lose(struct reading *reading, uint64_t count);

/* Refuses the file if a stack has more frames than the limit. */
bool reading_too_deep(struct reading *reading, size_t depth);

/* Adds a warning for every view of the run to show. */
void reading_remark(struct reading *reading, const char *format, ...) PRINTF_LIKE(2, 3);

/* The sink begins at the first, so the run's facts must be set by then. */
void reading_push(struct reading *reading, const struct event *event);
void reading_flush(struct reading *reading);

/* Gives the run the unit that the user named, or else this one. */
void reading_set_unit(struct reading *reading, const char *unit);

/* Threads are told apart by their id. */
uint32_t reading_task(struct reading *reading, struct span comm, uint32_t pid, uint32_t tid);

/* Interns `frames`, which are nearest first. */
uint32_t reading_stack(struct reading *reading);

#endif
