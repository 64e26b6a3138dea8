/* SPDX-License-Identifier: GPL-2.0 */
/* Spans of text, which may hold any byte, and functions that take them apart. */
#ifndef IMPORT_TEXT_SPAN_H
#define IMPORT_TEXT_SPAN_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "base/buffer.h"

struct span {
	const char *start;
	const char *end;
};

static inline bool is_blank(char byte)
{
	return byte == ' ' || byte == '\t';
}

static inline bool is_digit(char byte)
{
	return byte >= '0' && byte <= '9';
}

static inline bool is_hex(char byte)
{
	return is_digit(byte) || (byte >= 'a' && byte <= 'f');
}

static inline struct span span_of(const char *text)
{
	return (struct span){ text, text + strlen(text) };
}

static inline size_t span_length(struct span span)
{
	return span.end - span.start;
}

static inline bool span_empty(struct span span)
{
	return span.start == span.end;
}

static inline bool span_equal(struct span a, struct span b)
{
	return span_length(a) == span_length(b) &&
	       (span_empty(a) || !memcmp(a.start, b.start, span_length(a)));
}

static inline bool span_is(struct span span, const char *text)
{
	return span_equal(span, span_of(text));
}

static inline bool span_starts(struct span span, const char *text)
{
	return span_length(span) >= strlen(text) && !memcmp(span.start, text, strlen(text));
}

static inline bool span_ends(struct span span, const char *text)
{
	return span_length(span) >= strlen(text) &&
	       !memcmp(span.end - strlen(text), text, strlen(text));
}

/* These return NULL if it is not there. */
static inline const char *span_find(struct span span, const char *text)
{
	return span_empty(span) ? NULL : memmem(span.start, span_length(span), text, strlen(text));
}

static inline const char *span_first(struct span span, char byte)
{
	return span_empty(span) ? NULL : memchr(span.start, byte, span_length(span));
}

static inline const char *span_last(struct span span, char byte)
{
	return span_empty(span) ? NULL : memrchr(span.start, byte, span_length(span));
}

static inline void skip_blanks(struct span *span)
{
	while (span->start < span->end && is_blank(*span->start))
		span->start++;
}

static inline struct span span_trim(struct span span)
{
	skip_blanks(&span);
	while (span.start < span.end && is_blank(span.end[-1]))
		span.end--;
	return span;
}

/* Those that take something leave the span as it was if they return false. */
static inline bool take_prefix(struct span *span, const char *text)
{
	if (!span_starts(*span, text))
		return false;
	span->start += strlen(text);
	return true;
}

static inline bool take_suffix(struct span *span, const char *text)
{
	if (!span_ends(*span, text))
		return false;
	span->end -= strlen(text);
	return true;
}

/* The blanks after the word go too. */
static inline struct span take_word(struct span *span)
{
	struct span word = { span->start, span->start };

	while (word.end < span->end && !is_blank(*word.end))
		word.end++;
	span->start = word.end;
	skip_blanks(span);
	return word;
}

static inline bool take_number(struct span *span, uint64_t *number)
{
	const char *at = span->start;
	uint64_t value = 0;

	for (; at < span->end && is_digit(*at); at++)
		if (__builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, *at - '0', &value))
			return false;
	if (at == span->start)
		return false;
	span->start = at;
	*number = value;
	return true;
}

static inline bool span_number(struct span span, uint64_t *number)
{
	return take_number(&span, number) && span_empty(span);
}

/* What precedes the separator, which goes too; all of it if there is none. */
struct span take_until(struct span *span, char separator);

struct span take_last_word(struct span *span);

/* "1.5" with 3 decimals is 1500. Further digits are dropped. */
bool take_fixed(struct span *span, unsigned int decimals, uint64_t *number);

/* Up to 16 digits, without "0x". */
bool span_hex(struct span span, uint64_t *number);

/* Replaces the buffer's content with the span, in which a NUL becomes "\x00", and returns it. */
char *span_string(struct span span, struct buffer *buffer);

#endif
