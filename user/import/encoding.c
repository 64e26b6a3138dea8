// SPDX-License-Identifier: GPL-2.0
/* Reads text as Windows and old Macs save it, or as it is pasted from a web page. */
#include <stdint.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "import/unpack.h"

#define SNIFF_SIZE 4096
#define LONGEST_CHARACTER 4
#define NO_BREAK_SPACE "\xc2\xa0"
#define REPLACEMENT 0xfffd

/* iconv() would do, but it stops at half a surrogate pair and needs modules that images omit. */
struct utf16 {
	struct filter filter;
	bool big_endian;
};

static uint32_t unit_at(const struct utf16 *utf16, size_t index)
{
	const unsigned char *bytes = stream_data(utf16->filter.source);

	return bytes[2 * index + !utf16->big_endian] << 8 | bytes[2 * index + utf16->big_endian];
}

static uint32_t take_character(struct utf16 *utf16)
{
	struct stream *source = utf16->filter.source;
	uint32_t first = unit_at(utf16, 0);
	uint32_t second = first >> 10 == 0x36 && stream_peek(source, 4) >= 4 ? unit_at(utf16, 1) :
									       0;

	if (second >> 10 == 0x37) {
		stream_skip(source, 4);
		return 0x10000 + ((first & 0x3ff) << 10 | (second & 0x3ff));
	}
	stream_skip(source, 2);
	return first >> 11 == 0x1b ? REPLACEMENT : first;
}

static size_t put_utf8(char *to, uint32_t code)
{
	static const unsigned char leads[] = { 0, 0xc0, 0xe0, 0xf0 };
	size_t more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	for (size_t i = more; i; i--, code >>= 6)
		to[i] = (char)(0x80 | (code & 0x3f));
	*to = (char)(leads[more] | code);
	return more + 1;
}

static ssize_t utf16_read(struct filter *filter, char *to, size_t room)
{
	struct utf16 *utf16 = container_of(filter, struct utf16, filter);
	size_t length = 0;

	while (room - length >= LONGEST_CHARACTER && stream_peek(filter->source, 2) >= 2)
		length += put_utf8(to + length, take_character(utf16));
	return (ssize_t)length;
}

static ssize_t returns_read(struct filter *filter, char *to, size_t room)
{
	size_t length = MIN(stream_peek(filter->source, 1), room);
	const char *from = stream_data(filter->source);

	for (size_t i = 0; i < length; i++)
		to[i] = (char)(from[i] == '\r' ? '\n' : from[i]);
	stream_skip(filter->source, length);
	return (ssize_t)length;
}

static ssize_t spaces_read(struct filter *filter, char *to, size_t room)
{
	struct stream *source = filter->source;
	size_t length = 0;

	while (length < room && stream_peek(source, 1)) {
		bool hard = stream_starts(source, NO_BREAK_SPACE, 2);

		to[length++] = (char)(hard ? ' ' : *(const char *)stream_data(source));
		stream_skip(source, 1 + hard);
	}
	return (ssize_t)length;
}

static void destroy(struct filter *filter)
{
	free(filter);
}

/* Without a mark, UTF-16 shows in that most characters of these formats have a zero half. */
static bool mostly_zero(struct stream *stream, size_t half)
{
	size_t units = MIN(stream_peek(stream, SNIFF_SIZE), SNIFF_SIZE) / 2, count = 0;
	const char *bytes = stream_data(stream);

	for (size_t i = 0; i < units; i++)
		count += !bytes[2 * i + half] && bytes[2 * i + !half];
	return count > units * 3 / 4;
}

static bool only_returns(struct stream *stream)
{
	size_t length = stream_peek(stream, SNIFF_SIZE);

	return length && !memchr(stream_data(stream), '\n', length) &&
	       memchr(stream_data(stream), '\r', length - 1);
}

static bool has_hard_spaces(struct stream *stream)
{
	size_t length = stream_peek(stream, SNIFF_SIZE);

	return length && memmem(stream_data(stream), length, NO_BREAK_SPACE, 2);
}

void unpack_text(struct stream *stream)
{
	bool big_endian = stream_starts(stream, "\xfe\xff", 2) || mostly_zero(stream, 0);

	if (big_endian || stream_starts(stream, "\xff\xfe", 2) || mostly_zero(stream, 1)) {
		struct utf16 utf16 = { { utf16_read, destroy }, big_endian };

		stream_filter(stream, xmemdup(&utf16, sizeof(utf16)));
	}
	if (stream_starts(stream, "\xef\xbb\xbf", 3))
		stream_skip(stream, 3);
	if (only_returns(stream)) {
		struct filter returns = { returns_read, destroy };

		stream_filter(stream, xmemdup(&returns, sizeof(returns)));
	}
	if (has_hard_spaces(stream)) {
		struct filter spaces = { spaces_read, destroy };

		stream_filter(stream, xmemdup(&spaces, sizeof(spaces)));
	}
}
