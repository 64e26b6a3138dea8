/* SPDX-License-Identifier: GPL-2.0 */
/* Undoes what may have been done to a file on its way here. */
#ifndef IMPORT_UNPACK_H
#define IMPORT_UNPACK_H

#include "base/stream.h"

/* If the stream is gzip or zstd, makes it yield the content. */
void unpack_compression(struct stream *stream);

/* Makes text UTF-8 without a byte-order mark or no-break spaces, with lines that end in LF or CRLF. */
void unpack_text(struct stream *stream);

static inline bool stream_starts(struct stream *stream, const char *magic, size_t length)
{
	return stream_peek(stream, length) >= length && !memcmp(stream_data(stream), magic, length);
}

#endif
