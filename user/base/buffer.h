/* SPDX-License-Identifier: GPL-2.0 */
/* A growable run of bytes, for building text and records. A zeroed one is empty. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <stddef.h>
#include <string.h>

#include "base/macros.h"

struct buffer {
	char *data;
	size_t length;
	size_t capacity;
};

void buffer_grow(struct buffer *buffer, size_t extra);

/* Returns the end of the data, with room for `extra` bytes there. The caller adds to length. */
static inline char *buffer_room(struct buffer *buffer, size_t extra)
{
	if (unlikely(buffer->capacity - buffer->length <= extra))
		buffer_grow(buffer, extra);
	return buffer->data + buffer->length;
}

static inline void buffer_add(struct buffer *buffer, const void *data, size_t length)
{
	char *end = buffer_room(buffer, length);

	if (length)
		memcpy(end, data, length);
	buffer->length += length;
}

static inline void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

static inline void buffer_putc(struct buffer *buffer, char byte)
{
	buffer_add(buffer, &byte, 1);
}

void buffer_fill(struct buffer *buffer, char byte, size_t count);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* The data with a NUL after it, valid until the buffer changes. */
char *buffer_string(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

#endif
