// SPDX-License-Identifier: GPL-2.0
/* Reads a file or a pipe, with a look ahead. */
#include "base/stream.h"

#include <errno.h>
#include <unistd.h>

#include "base/message.h"

#define READ_SIZE (128 << 10)

static void refill(struct stream *stream)
{
	struct buffer *window = &stream->window;
	ssize_t length;

	if (stream->position) {
		window->length -= stream->position;
		memmove(window->data, stream_data(stream), window->length);
		stream->position = 0;
	}
	length = read(stream->fd, buffer_room(window, READ_SIZE), READ_SIZE);
	if (length > 0) {
		window->length += length;
	} else if (length == 0) {
		stream->ended = true;
	} else if (errno != EINTR) {
		msg_errno("cannot read %s", stream->name);
		stream->ended = stream->failed = true;
	}
}

size_t stream_peek(struct stream *stream, size_t wanted)
{
	while (stream->window.length - stream->position < wanted && !stream->ended)
		refill(stream);
	return stream->window.length - stream->position;
}

void stream_free(struct stream *stream)
{
	buffer_free(&stream->window);
}
