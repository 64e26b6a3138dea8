// SPDX-License-Identifier: GPL-2.0
/* Escapes untrusted text, such as names and titles, for terminals, XML and JSON. */
#include "base/text.h"

#include <stdbool.h>
#include <stdint.h>

enum syntax {
	PLAIN,
	QUOTED,
	XML,
	JSON
};

static bool is_continuation(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Returns the length of the UTF-8 sequence at `text`, or 0 if it is invalid. */
static size_t decode(const char *text, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	unsigned char lead = *text;
	size_t length;

	*code = lead;
	if (lead < 0x80)
		return 1;
	if (lead < 0xc0 || lead > 0xf4)
		return 0;
	length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
	*code &= 0x7f >> length;
	for (size_t i = 1; i < length; i++) {
		if (!is_continuation(text[i]))
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

static bool is_printable(uint32_t code)
{
	if (code < 0xa0)
		return code >= 0x20 && code < 0x7f;
	/* Line separators and direction overrides rearrange a line; XML forbids the last two. */
	return !(code >= 0x2028 && code <= 0x202e) && !(code >= 0x2066 && code <= 0x2069) &&
	       code != 0xfffe && code != 0xffff;
}

static const char *escape(enum syntax syntax, uint32_t code)
{
	static const char *const escapes[][128] = {
		[QUOTED] = { ['"'] = "\\\"",
			     ['\\'] = "\\\\",
			     ['\n'] = "\\n",
			     ['\r'] = "\\r",
			     ['\t'] = "\\t" },
		[XML] = { ['<'] = "&lt;",
			  ['>'] = "&gt;",
			  ['&'] = "&amp;",
			  ['"'] = "&quot;",
			  ['\''] = "&apos;" },
		[JSON] = { ['"'] = "\\\"", ['\\'] = "\\\\" },
	};

	return code < 128 ? escapes[syntax][code] : NULL;
}

static void add(struct buffer *buffer, const char *text, enum syntax syntax)
{
	while (*text) {
		uint32_t code;
		size_t length = decode(text, &code);

		if (length && escape(syntax, code)) {
			buffer_puts(buffer, escape(syntax, code));
		} else if (length && is_printable(code)) {
			buffer_add(buffer, text, length);
		} else if (length && syntax == JSON) {
			buffer_printf(buffer, "\\u%04x", code);
		} else {
			buffer_printf(buffer, syntax == JSON ? "\\\\x%02x" : "\\x%02x",
				      (unsigned char)*text);
			length = 1;
		}
		text += length;
	}
}

void text_add_safe(struct buffer *buffer, const char *text)
{
	add(buffer, text, PLAIN);
}

char *text_safe(const char *text)
{
	struct buffer buffer = { 0 };

	text_add_safe(&buffer, text);
	return buffer_string(&buffer);
}

void text_add_quoted(struct buffer *buffer, const char *text)
{
	buffer_putc(buffer, '"');
	add(buffer, text, QUOTED);
	buffer_putc(buffer, '"');
}

void text_add_xml(struct buffer *buffer, const char *text)
{
	add(buffer, text, XML);
}

void text_add_json(struct buffer *buffer, const char *text)
{
	if (!text) {
		buffer_puts(buffer, "null");
		return;
	}
	buffer_putc(buffer, '"');
	add(buffer, text, JSON);
	buffer_putc(buffer, '"');
}

size_t text_length(const char *text)
{
	size_t count = 0;

	for (; *text; text++)
		count += !is_continuation(*text);
	return count;
}

size_t text_prefix(const char *text, size_t count)
{
	size_t length;

	for (length = 0; text[length]; length++)
		if (!is_continuation(text[length]) && count-- == 0)
			break;
	return length;
}

const char *plural(unsigned long long count)
{
	return count == 1 ? "" : "s";
}
