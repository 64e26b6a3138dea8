// SPDX-License-Identifier: GPL-2.0
/* Normalizes line ends to LF and no-break spaces to spaces, and drops byte-order marks. */
#include <stdlib.h>

#include "base/alloc.h"
#include "import/text/span.h"
#include "import/text/unpack.h"

#define SPARE_ROOM 4096 /* a page, so that reads stay aligned */

typedef signed char block __attribute__((vector_size(16)));

static const struct {
	const char *from;
	const char *to;
} replacements[] = {
	{ "\r\r\n", "\n" }, /* CRLF that went through a terminal */
	{ "\r\n", "\n" },	{ "\r", "\n" }, { "\xc2\xa0", " " }, /* a no-break space */
	{ "\xef\xbb\xbf", "" }, /* a byte-order mark; joined files have several */
};

/* The first CR or byte outside ASCII, or the end. */
static const char *find_candidate(struct span text)
{
	for (; span_length(text) >= 2 * sizeof(block); text.start += 2 * sizeof(block)) {
		uint64_t halves[2];
		block bytes[2];

		memcpy(bytes, text.start, sizeof(bytes));
		bytes[0] = (bytes[0] == '\r') | (bytes[1] == '\r') | ((bytes[0] | bytes[1]) < 0);
		memcpy(halves, bytes, sizeof(halves));
		if (halves[0] | halves[1])
			break;
	}
	while (!span_empty(text) && *text.start != '\r' && !(*text.start & 0x80))
		text.start++;
	return text.start;
}

static char *replace(struct span *text, char *to)
{
	for (size_t i = 0; i < ARRAY_SIZE(replacements); i++)
		if (take_prefix(text, replacements[i].from))
			return mempcpy(to, replacements[i].to, strlen(replacements[i].to));
	*to = *text->start++;
	return to + 1;
}

/* In place. Returns the new length. */
static size_t tidy(char *start, size_t length)
{
	struct span text = { start, start + length };
	char *to = start;

	while (!span_empty(text)) {
		size_t plain = find_candidate(text) - text.start;

		if (to != text.start)
			memmove(to, text.start, plain);
		to += plain;
		text.start += plain;
		if (!span_empty(text))
			to = replace(&text, to);
	}
	return to - start;
}

static bool ends_halfway(struct span text)
{
	return span_ends(text, "\r") || span_ends(text, "\xc2") || span_ends(text, "\xef") ||
	       span_ends(text, "\xef\xbb");
}

static ssize_t whitespace_read(struct filter *filter, char *to, size_t room)
{
	size_t length, kept;

	do {
		length = stream_read(filter->source, to, room - SPARE_ROOM);
		while (length < room && ends_halfway((struct span){ to, to + length }) &&
		       stream_read(filter->source, to + length, 1))
			length++;
		kept = tidy(to, length);
	} while (length && !kept);
	return (ssize_t)kept;
}

static void whitespace_destroy(struct filter *filter)
{
	free(filter);
}

void unpack_whitespace(struct stream *stream)
{
	struct filter filter = { whitespace_read, whitespace_destroy };

	stream_filter(stream, xmemdup(&filter, sizeof(filter)));
}
