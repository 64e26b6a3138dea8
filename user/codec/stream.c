// SPDX-License-Identifier: GPL-2.0
/* Reads a file or a pipe, with a look ahead. */
#include "codec/stream.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"

#define READ_SIZE (128 << 10)

static ssize_t read_descriptor(struct stream *stream, char *to, size_t room)
{
	ssize_t length;

	do
		length = read(stream->fd, to, room);
	while (length < 0 && errno == EINTR);
	if (length < 0)
		return msg_errno("cannot read %s", stream->name);
	if (stream->progress)
		progress_add(stream->progress, length);
	return length;
}

static size_t fetch(struct stream *stream, char *to, size_t room)
{
	struct filter *filter = stream->filter;
	ssize_t length = filter ? filter->read(filter, to, room) :
				  read_descriptor(stream, to, room);

	if (length > 0)
		return length;
	stream->ended = true;
	stream->failed = length < 0 || (filter && filter->source->failed);
	return 0;
}

static void refill(struct stream *stream)
{
	struct buffer *window = &stream->window;

	if (stream->position) {
		window->length -= stream->position;
		memmove(window->data, stream_data(stream), window->length);
		stream->position = 0;
	}
	window->length += fetch(stream, buffer_room(window, READ_SIZE), READ_SIZE);
}

size_t stream_peek(struct stream *stream, size_t wanted)
{
	while (stream->window.length - stream->position < wanted && !stream->ended)
		refill(stream);
	return stream->window.length - stream->position;
}

size_t stream_read(struct stream *stream, char *to, size_t room)
{
	size_t length;

	/* A large read needs no detour through the window. */
	if (stream->position == stream->window.length && !stream->ended && room >= READ_SIZE / 2)
		return fetch(stream, to, room);
	length = stream_peek(stream, 1);
	length = MIN(length, room);
	if (length)
		memcpy(to, stream_data(stream), length);
	stream_skip(stream, length);
	return length;
}

void stream_filter(struct stream *stream, struct filter *filter)
{
	filter->source = xmemdup(stream, sizeof(*stream));
	*stream = (struct stream){ .fd = stream->fd, .name = stream->name, .filter = filter };
}

void stream_free(struct stream *stream)
{
	if (stream->filter) {
		stream_free(stream->filter->source);
		free(stream->filter->source);
		stream->filter->destroy(stream->filter);
		stream->filter = NULL;
	}
	buffer_free(&stream->window);
}
