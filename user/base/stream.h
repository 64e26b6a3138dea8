/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a file or a pipe, with a look ahead. */
#ifndef BASE_STREAM_H
#define BASE_STREAM_H

#include <stdbool.h>
#include <stddef.h>

#include "base/buffer.h"

/* Start with { .fd = ..., .name = ... }. */
struct stream {
	int fd;
	const char *name; /* for messages */
	bool ended;
	bool failed; /* a read failed, and that was reported */
	struct buffer window;
	size_t position;
};

/* Returns how many bytes lie at stream_data(): at least `wanted`, unless the input ends first. */
size_t stream_peek(struct stream *stream, size_t wanted);

static inline const void *stream_data(const struct stream *stream)
{
	return stream->window.data + stream->position;
}

static inline void stream_skip(struct stream *stream, size_t length)
{
	stream->position += length;
}

/* Leaves the descriptor open. */
void stream_free(struct stream *stream);

#endif
