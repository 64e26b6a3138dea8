/* SPDX-License-Identifier: GPL-2.0 */
/* Events as columns of small numbers, which compress well: an EVENTS chunk. */
#ifndef RECORDING_COLUMNS_H
#define RECORDING_COLUMNS_H

#include "model/event.h"
#include "recording/chunk.h"

#define EVENTS_PER_CHUNK 65536
#define VALUES_PER_CHUNK (1 << 20) /* bytes; the last event's may go beyond */

/* A column's tag and length go just before its data. */
#define HEAD_ROOM (2 * VARINT_LIMIT)
/* These two columns are neighbours and take one byte an event, so their ends stay this far apart. */
#define OPS_TO_TIME_LOW (HEAD_ROOM + EVENTS_PER_CHUNK)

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

static inline void encoder_put(struct encoder *encoder, enum column column, uint64_t value)
{
	encoder->ends[column] = put_varint(encoder->ends[column], value);
}

/* Stores the time since the event before in both its columns, and returns the end of @high. */
static inline uint8_t *put_delta(uint8_t *low, uint8_t *high, uint64_t delta)
{
	*low = delta;
	if (unlikely(delta >= 64 << 8))
		return put_varint(high, zigzag((int64_t)delta >> 8));
	*high = delta >> 8 << 1;
	return high + 1;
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
