// SPDX-License-Identifier: GPL-2.0
/* A growable run of bytes. */
#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/array.h"

#define USUAL_LINE 128

void buffer_grow(struct buffer *buffer, size_t extra)
{
	buffer->data = array_grow(buffer->data, &buffer->capacity, buffer->length + extra + 1, 1);
}

void buffer_fill(struct buffer *buffer, char byte, size_t count)
{
	memset(buffer_room(buffer, count), byte, count);
	buffer->length += count;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	size_t room = USUAL_LINE;
	va_list arguments;
	int length;

	for (;; room = length) {
		va_start(arguments, format);
		length = vsnprintf(buffer_room(buffer, room), room + 1, format, arguments);
		va_end(arguments);
		if (length < 0 || (size_t)length <= room)
			break;
	}
	buffer->length += MAX(length, 0);
}

char *buffer_string(struct buffer *buffer)
{
	*buffer_room(buffer, 0) = '\0';
	return buffer->data;
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){ 0 };
}
