/* SPDX-License-Identifier: GPL-2.0 */
/* Writes and reads varints, strings and tagged fields. */
#ifndef CODEC_WIRE_H
#define CODEC_WIRE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

#define VARINT_LIMIT 10

static inline uint64_t zigzag(int64_t value)
{
	return (uint64_t)value << 1 ^ (uint64_t)(value >> 63);
}

static inline int64_t unzigzag(uint64_t value)
{
	return value >> 1 ^ -(value & 1);
}

/* Returns the end. */
static inline uint8_t *put_varint(uint8_t *out, uint64_t value)
{
	for (; unlikely(value >= 0x80); value >>= 7)
		*out++ = value | 0x80;
	*out++ = value;
	return out;
}

void add_varint(struct buffer *buffer, uint64_t value);
void add_string(struct buffer *buffer, const char *text);
void add_field(struct buffer *buffer, uint64_t tag, const void *data, size_t length);
void add_number_field(struct buffer *buffer, uint64_t tag, uint64_t value);

/* Reading past the end gives zeroes and sets `bad`, so a parser need check only once. */
struct cursor {
	const uint8_t *next;
	const uint8_t *end;
	bool bad;
};

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->end - cursor->next;
}

static inline uint8_t take_byte(struct cursor *cursor)
{
	if (likely(cursor->next != cursor->end))
		return *cursor->next++;
	cursor->bad = true;
	return 0;
}

static inline uint64_t take_varint(struct cursor *cursor)
{
	uint64_t value = 0;

	for (int shift = 0; shift < 64; shift += 7) {
		uint8_t byte = take_byte(cursor);

		value |= (uint64_t)(byte & 0x7f) << shift;
		if (likely(byte < 0x80))
			return value;
	}
	cursor->bad = true;
	return 0;
}

/* A number above `max` is bad. */
static inline uint32_t take_bounded(struct cursor *cursor, uint32_t max)
{
	uint64_t value = take_varint(cursor);

	if (likely(value <= max))
		return value;
	cursor->bad = true;
	return 0;
}

/* A length, and that many bytes. */
struct cursor take_sized(struct cursor *cursor);

/* The caller frees these. */
char *take_string(struct cursor *cursor);
char *take_rest_as_string(struct cursor *cursor);

/* False at the end, and if the field is bad. */
bool take_field(struct cursor *cursor, uint64_t *tag, struct cursor *body);

#endif
