/* SPDX-License-Identifier: GPL-2.0 */
/* A recording of bounded size: segments that go round the file, and the WINDOW chunk. */
#ifndef RECORDING_WINDOW_H
#define RECORDING_WINDOW_H

#include "base/array.h"
#include "recording/chunk.h"
#include "recording/destination.h"

#define WINDOW_MIN_SIZE (64 << 10)

/* A run of chunks that needs no names from earlier ones. */
struct segment {
	uint64_t offset;
	uint64_t calls;
	uint32_t sequence;
};

struct window {
	uint64_t size; /* 0 if the recording keeps everything */
	uint64_t segment_size;
	uint64_t first; /* where segments may begin */
	uint64_t head; /* where the next chunk goes */
	uint64_t overwritten;
	ARRAY(struct segment) segments; /* oldest first */
};

void window_init(struct window *window, uint64_t size);
void window_free(struct window *window);

/* Keeps the WINDOW chunk's place; then, with the RUN chunk behind it, fills it in. */
void window_reserve(struct chunk_writer *writer);
void window_begin(struct window *window, struct chunk_writer *writer);

/* These return 0, or -1 after reporting. The file can be read wherever they are cut off. */
int window_write(struct window *window, struct destination *destination,
		 const struct buffer *chunks, uint64_t calls);
int window_turn(struct window *window, struct destination *destination, uint32_t sequence);

/* Whether it is time for window_turn(), which starts a segment. */
static inline bool window_segment_full(const struct window *window)
{
	return window->head - array_last(&window->segments)->offset >= window->segment_size;
}

/*
 * Given a WINDOW chunk just read, makes the stream yield the rest oldest first. Returns 0, or -1
 * after reporting.
 */
int window_unroll(struct stream *stream, const struct window_state *state);

/* False if the chunk is malformed. */
bool window_parse(struct cursor payload, struct window_state *state);

#endif
