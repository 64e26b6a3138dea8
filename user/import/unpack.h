/* SPDX-License-Identifier: GPL-2.0 */
/* Undoes what may have been done to a file on its way here. */
#ifndef IMPORT_UNPACK_H
#define IMPORT_UNPACK_H

#include "base/stream.h"

#define PERF_MAGIC "PERFILE2"

/* If the stream is gzip or zstd, makes it yield the content. */
void unpack_compression(struct stream *stream);

/*
 * If the stream is perf.data or trace.dat, makes it yield the text that perf or trace-cmd prints.
 * `path` is NULL for standard input. Returns 0, or -1 after reporting.
 */
int unpack_tool_data(struct stream *stream, const char *path);

void unpack_encoding(struct stream *stream);
void unpack_whitespace(struct stream *stream);

/* Makes text UTF-8 without byte-order marks or no-break spaces, with lines that end in LF. */
static inline void unpack_text(struct stream *stream)
{
	unpack_encoding(stream);
	unpack_whitespace(stream);
}

static inline bool stream_starts(struct stream *stream, const char *magic, size_t length)
{
	return stream_peek(stream, length) >= length && !memcmp(stream_data(stream), magic, length);
}

#endif
