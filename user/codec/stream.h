/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a file or a pipe, with a look ahead. */
#ifndef CODEC_STREAM_H
#define CODEC_STREAM_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/progress.h"

struct stream;

/* What a stream reads in place of its descriptor: a decompressor, say. */
struct filter {
	/* Returns how many bytes it wrote, 0 at the end, or -1 after reporting. */
	ssize_t (*read)(struct filter *filter, char *to, size_t room);
	void (*destroy)(struct filter *filter);
	struct stream *source;
};

/* Start with { .fd = ..., .name = ... }. */
struct stream {
	int fd;
	const char *name; /* for messages */
	bool ended;
	bool failed; /* a read failed, and that was reported */
	struct buffer window;
	size_t position;
	struct filter *filter;
	struct progress *progress; /* told of what is read from the descriptor; or NULL */
};

/* Returns how many bytes lie at stream_data(): at least `wanted`, unless the input ends first. */
size_t stream_peek(struct stream *stream, size_t wanted);

/* Takes up to `room` bytes, and returns how many: 0 only at the end, or after a failure. */
size_t stream_read(struct stream *stream, char *to, size_t room);

static inline const void *stream_data(const struct stream *stream)
{
	return stream->window.data + stream->position;
}

static inline void stream_skip(struct stream *stream, size_t length)
{
	stream->position += length;
}

/* From now on the stream yields what the filter makes of the rest. It owns the filter. */
void stream_filter(struct stream *stream, struct filter *filter);

/* Leaves the descriptor open. */
void stream_free(struct stream *stream);

static inline bool stream_starts(struct stream *stream, const char *magic, size_t length)
{
	return stream_peek(stream, length) >= length && !memcmp(stream_data(stream), magic, length);
}

#endif
