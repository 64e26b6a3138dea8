// SPDX-License-Identifier: GPL-2.0
/* Spans of text, which may hold any byte, and functions that take them apart. */
#include "import/text/span.h"

struct span take_until(struct span *span, char separator)
{
	const char *at = span_first(*span, separator);
	struct span before = { span->start, at ?: span->end };

	span->start = at ? at + 1 : span->end;
	return before;
}

struct span take_last_word(struct span *span)
{
	struct span word = { span->end, span->end };

	while (word.start > span->start && !is_blank(word.start[-1]))
		word.start--;
	*span = span_trim((struct span){ span->start, word.start });
	return word;
}

bool take_fixed(struct span *span, unsigned int decimals, uint64_t *number)
{
	struct span rest = *span;
	uint64_t value;
	bool point;

	if (!take_number(&rest, &value))
		return false;
	point = take_prefix(&rest, ".");
	while (decimals--) {
		bool more = point && !span_empty(rest) && is_digit(*rest.start);

		if (__builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, more ? *rest.start++ - '0' : 0, &value))
			return false;
	}
	while (!span_empty(rest) && is_digit(*rest.start))
		rest.start++;
	*span = rest;
	*number = value;
	return true;
}

bool span_hex(struct span span, uint64_t *number)
{
	uint64_t value = 0;

	if (span_empty(span) || span_length(span) > 16)
		return false;
	for (const char *at = span.start; at < span.end; at++) {
		if (!is_hex(*at))
			return false;
		value = value << 4 | (is_digit(*at) ? *at - '0' : *at - 'a' + 10);
	}
	*number = value;
	return true;
}

char *span_string(struct span span, struct buffer *buffer)
{
	buffer->length = 0;
	for (const char *nul; (nul = span_first(span, 0)); span.start = nul + 1) {
		buffer_add(buffer, span.start, nul - span.start);
		buffer_puts(buffer, "\\x00");
	}
	buffer_add(buffer, span.start, span_length(span));
	return buffer_string(buffer);
}
