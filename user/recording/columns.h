/* SPDX-License-Identifier: GPL-2.0 */
/* Events as columns of small numbers, which compress well: an EVENTS chunk. */
#ifndef RECORDING_COLUMNS_H
#define RECORDING_COLUMNS_H

#include "model/event.h"
#include "recording/chunk.h"

#define EVENTS_PER_CHUNK 65536
#define VALUES_PER_CHUNK (1 << 20) /* bytes; the last event's may go beyond */

struct encoder {
	size_t count; /* events waiting */
	size_t event_limit;
	size_t values_limit;
	uint8_t *memory;
	uint8_t *ends[COLUMN_VALUES];
	struct buffer values;
	uint64_t time;
	uint32_t cpu;
	struct cpu_slot slots[CPU_SLOTS];
};

void encoder_init(struct encoder *encoder);
void encoder_free(struct encoder *encoder);

static inline bool encoder_full(const struct encoder *encoder)
{
	return encoder->count >= encoder->event_limit ||
	       encoder->values.length >= encoder->values_limit;
}

/* Takes events until it is full, and returns how many. */
size_t encoder_add(struct encoder *encoder, const struct event *events, size_t count);

/* Makes a chunk of the waiting events. */
void encoder_flush(struct encoder *encoder, struct chunk_writer *writer);

struct decoder {
	bool bad; /* the chunk is malformed from here on */
	struct cursor columns[COLUMN_LIMIT];
	uint64_t time;
	uint32_t cpu;
	struct cpu_slot slots[CPU_SLOTS];
};

void decoder_init(struct decoder *decoder, struct cursor payload);

/*
 * Returns how many events it stored, 0 at the end. Their ids are the file's. Each may point at its
 * place in `values`, and that into the payload.
 */
size_t decoder_read(struct decoder *decoder, struct event *events, struct values *values,
		    size_t room);

#endif
