/* SPDX-License-Identifier: GPL-2.0 */
/* Reads other tools' text output as a source of events. */
#ifndef IMPORT_IMPORT_H
#define IMPORT_IMPORT_H

#include "recording/reader.h"

/* Beyond these a file is refused. */
#define IMPORT_LINE_LIMIT (16 << 20)
#define IMPORT_DEPTH_LIMIT 32768

struct import_options {
	const char *format; /* one of import_format_names; NULL to go by the content */
	const char *event; /* which event, or map of bpftrace's; NULL for the usual choice */
	const char *unit; /* of numbers that come without one; NULL for "samples" */
	bool addresses; /* frames without a symbol show their address */
};

struct importer;

struct import {
	const struct importer *importer;
	const struct importer *rival; /* of another format that the same log holds; or NULL */
	bool likely; /* some line is hard to take for anything else */
	struct import_options options;
	struct stack loan; /* folded stacks: the latest line's */
	bool lending; /* the sink reads `loan`, so stacks need no ids */
	unsigned int
		annotated; /* a bit for each enum space that folded stacks marked by a suffix */
};

/*
 * Tells the format by the content. Returns 0, or -1 after saying what the file is instead. `path`
 * is NULL for standard input.
 */
int import_recognize(struct import *import, struct stream *stream, const char *path);

extern const char *const import_format_names[]; /* it ends with NULL */

/* Between recognizing and replaying. */
void import_configure(struct import *import, const struct import_options *options);

/* Such as "perf script text". */
const char *import_format(const struct import *import);

bool import_is_folded(const struct import *import);

/* As recording_replay(). A file that yields nothing is an error. */
int import_replay(struct import *import, struct recording *recording, struct stream *stream,
		  struct sink *sink);

#endif
