// SPDX-License-Identifier: GPL-2.0
/*
 * Writes a recording of bounded size, for --keep-last.
 *
 * Before any segment is overwritten, the WINDOW chunk stops pointing at it. That chunk lies within
 * the file's first page, so kill -9 cannot tear it.
 */
#include "recording/window.h"

#include <endian.h>

#define SEGMENTS 32
#define LEAST_SEGMENT (4 << 10)

void window_init(struct window *window, uint64_t size)
{
	*window = (struct window){ size, MAX(size / SEGMENTS, LEAST_SEGMENT) };
}

void window_free(struct window *window)
{
	array_free(&window->segments);
}

static void add_state(struct chunk_writer *writer, const struct window_state *state)
{
	struct buffer payload = { 0 };

	add_field(&payload, WINDOW_STATE, state, sizeof(*state));
	chunk_add_buffer(writer, CHUNK_WINDOW, &payload);
	buffer_free(&payload);
}

static struct buffer make_chunk(const struct window *window)
{
	struct chunk_writer writer = { 0 };

	add_state(&writer, &(struct window_state){
				   .first = htole64(window->first),
				   .oldest = htole64(window->segments.items[0].offset),
				   .sequence = htole64(window->segments.items[0].sequence),
				   .overwritten = htole64(window->overwritten),
			   });
	return writer.out;
}

void window_reserve(struct chunk_writer *writer)
{
	add_state(writer, &(struct window_state){ 0 });
}

void window_begin(struct window *window, struct chunk_writer *writer)
{
	struct buffer chunk;

	window->first = window->head = writer->out.length;
	array_push(&window->segments,
		   (struct segment){ .offset = window->head, .sequence = writer->sequence });
	chunk = make_chunk(window);
	memcpy(writer->out.data + sizeof(struct file_header), chunk.data, chunk.length);
	buffer_free(&chunk);
}

/* Gives up the segments of the previous round that begin before `end`. */
static int make_room(struct window *window, struct destination *destination, uint64_t end)
{
	struct segment *segments = window->segments.items;
	struct buffer chunk;
	size_t dropped = 0;
	int status;

	while (dropped + 1 < window->segments.count && segments[dropped].offset >= window->head &&
	       segments[dropped].offset < end)
		window->overwritten += segments[dropped++].calls;
	if (!dropped)
		return 0;
	window->segments.count -= dropped;
	memmove(segments, segments + dropped, window->segments.count * sizeof(*segments));
	chunk = make_chunk(window);
	status = destination_write_at(destination, sizeof(struct file_header), chunk.data,
				      chunk.length);
	buffer_free(&chunk);
	return status;
}

int window_write(struct window *window, struct destination *destination,
		 const struct buffer *chunks, uint64_t calls)
{
	if (make_room(window, destination, window->head + chunks->length) ||
	    destination_write_at(destination, window->head, chunks->data, chunks->length))
		return -1;
	window->head += chunks->length;
	array_last(&window->segments)->calls += calls;
	return 0;
}

int window_turn(struct window *window, struct destination *destination, uint32_t sequence)
{
	/* A segment ends with the chunks that take it past its size, so it needs room for two. */
	if (window->head + 2 * window->segment_size > window->size) {
		if (make_room(window, destination, UINT64_MAX) ||
		    destination_truncate(destination, window->head))
			return -1;
		window->head = window->first;
	}
	array_push(&window->segments,
		   (struct segment){ .offset = window->head, .sequence = sequence });
	return 0;
}
