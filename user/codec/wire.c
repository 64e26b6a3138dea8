// SPDX-License-Identifier: GPL-2.0
/* Writes and reads varints, strings and tagged fields. */
#include "codec/wire.h"

#include "base/alloc.h"

void add_varint(struct buffer *buffer, uint64_t value)
{
	uint8_t bytes[VARINT_LIMIT];

	buffer_add(buffer, bytes, put_varint(bytes, value) - bytes);
}

void add_string(struct buffer *buffer, const char *text)
{
	add_varint(buffer, strlen(text));
	buffer_puts(buffer, text);
}

void add_field(struct buffer *buffer, uint64_t tag, const void *data, size_t length)
{
	add_varint(buffer, tag);
	add_varint(buffer, length);
	buffer_add(buffer, data, length);
}

void add_number_field(struct buffer *buffer, uint64_t tag, uint64_t value)
{
	uint8_t bytes[VARINT_LIMIT];

	add_field(buffer, tag, bytes, put_varint(bytes, value) - bytes);
}

struct cursor take_sized(struct cursor *cursor)
{
	uint64_t length = take_varint(cursor);

	if (length > cursor_left(cursor)) {
		cursor->bad = true;
		length = 0;
	}
	cursor->next += length;
	return (struct cursor){ .next = cursor->next - length, .end = cursor->next };
}

char *take_rest_as_string(struct cursor *cursor)
{
	char *text = xstrndup((const char *)cursor->next, cursor_left(cursor));

	cursor->next = cursor->end;
	return text;
}

char *take_string(struct cursor *cursor)
{
	struct cursor bytes = take_sized(cursor);

	return take_rest_as_string(&bytes);
}

bool take_field(struct cursor *cursor, uint64_t *tag, struct cursor *body)
{
	if (cursor->bad || !cursor_left(cursor))
		return false;
	*tag = take_varint(cursor);
	*body = take_sized(cursor);
	return !cursor->bad;
}
