// SPDX-License-Identifier: GPL-2.0
/* Formats values that are larger than a word: {x=1, y=2}, [1, 2, 3] and 128-bit integers. */
#include <inttypes.h>

#include "values/formatter.h"

#define TEXT_LIMIT 1024

struct walk {
	struct formatter *formatter;
	struct buffer *text;
	const uint8_t *bytes;
	uint64_t bits; /* that were read */
	int budget;
	bool cut;
};

static void format_part(struct walk *walk, const struct shape *part, uint64_t offset);

void format_quoted(struct buffer *text, const uint8_t *bytes, size_t size, char quote)
{
	buffer_putc(text, quote);
	for (size_t i = 0; i < size; i++) {
		if (bytes[i] == (uint8_t)quote || bytes[i] == '\\')
			buffer_printf(text, "\\%c", bytes[i]);
		else if (bytes[i] == '\n' || bytes[i] == '\t')
			buffer_puts(text, bytes[i] == '\n' ? "\\n" : "\\t");
		else if (bytes[i] < ' ' || bytes[i] > '~')
			buffer_printf(text, "\\x%02x", bytes[i]);
		else
			buffer_putc(text, bytes[i]);
	}
	buffer_putc(text, quote);
}

static void give_up(struct walk *walk)
{
	buffer_puts(walk->text, "...");
	walk->cut = true;
}

static uint64_t extract(const struct walk *walk, uint64_t offset, unsigned int bits)
{
	unsigned __int128 word = 0;

	memcpy(&word, walk->bytes + offset / 8, howmany(offset % 8 + bits, 8));
	return word >> offset % 8;
}

static void format_scalar(struct walk *walk, const struct shape *part, uint64_t offset)
{
	const size_t before = walk->text->length;
	struct value value = { 0 };

	format_word(walk->formatter, part, extract(walk, offset, part->bits), &value);
	if (value.type != VALUE_WORD && walk->text->length == before)
		buffer_printf(walk->text, value.type == VALUE_SIGNED ? "%" PRId64 : "%" PRIu64,
			      value.number);
}

static void format_wide(struct walk *walk, const struct shape *part, uint64_t offset)
{
	uint64_t low = extract(walk, offset, 64), high = extract(walk, offset + 64, 64);
	unsigned __int128 number = (unsigned __int128)high << 64 | low;
	char digits[40], *first = digits + sizeof(digits);

	if (part->format == FORMAT_WIDE_HEX) {
		buffer_printf(walk->text, "0x%016" PRIx64 "%016" PRIx64, high, low);
		return;
	}
	if (part->traits & SHAPE_SIGNED && (int64_t)high < 0) {
		buffer_putc(walk->text, '-');
		number = -number;
	}
	do
		*--first = '0' + number % 10;
	while (number /= 10);
	buffer_add(walk->text, first, digits + sizeof(digits) - first);
}

static void format_record(struct walk *walk, const struct shape *record, uint64_t offset)
{
	buffer_putc(walk->text, '{');
	for (const struct shape *member = record->parts; member && !walk->cut;
	     member = member->next) {
		buffer_printf(walk->text, "%s%s%s", member == record->parts ? "" : ", ",
			      member->name, *member->name ? "=" : "");
		format_part(walk, member, offset + member->offset);
	}
	buffer_putc(walk->text, '}');
}

static void format_characters(struct walk *walk, const struct shape *array, uint64_t offset)
{
	const uint8_t *start = walk->bytes + offset / 8;
	size_t length = array->bits / 8, there = MIN(length, (walk->bits - offset) / 8);
	size_t size = strnlen((const char *)start, there);

	format_quoted(walk->text, start, size, '"');
	if (size == there && there < length)
		give_up(walk);
}

static void format_array(struct walk *walk, const struct shape *array, uint64_t offset)
{
	buffer_putc(walk->text, '[');
	for (uint32_t i = 0; i < array->length && !walk->cut; i++, offset += array->parts->bits) {
		buffer_puts(walk->text, i ? ", " : "");
		format_part(walk, array->parts, offset);
	}
	buffer_putc(walk->text, ']');
}

static void format_part(struct walk *walk, const struct shape *part, uint64_t offset)
{
	bool container = part->format >= FORMAT_RECORD && part->format <= FORMAT_CHARACTERS;

	if (walk->text->length > TEXT_LIMIT || --walk->budget < 0 ||
	    part->format == FORMAT_OMITTED || offset + (container ? 0 : part->bits) > walk->bits)
		give_up(walk);
	else if (part->format == FORMAT_RECORD)
		format_record(walk, part, offset);
	else if (part->format == FORMAT_ARRAY)
		format_array(walk, part, offset);
	else if (part->format == FORMAT_CHARACTERS)
		format_characters(walk, part, offset);
	else if (part->format == FORMAT_WIDE || part->format == FORMAT_WIDE_HEX)
		format_wide(walk, part, offset);
	else if (part->format == FORMAT_ADDRESS)
		format_address(walk->text, walk->bytes + offset / 8, part->bits / 8);
	else if (part->format == FORMAT_UNKNOWN)
		buffer_putc(walk->text, '?');
	else
		format_scalar(walk, part, offset);
}

void format_compound(struct formatter *formatter, const struct shape *shape, const uint8_t *bytes,
		     size_t size)
{
	struct walk walk = {
		.formatter = formatter,
		.text = &formatter->text,
		.bytes = bytes,
		.bits = 8 * size,
		.budget = TEXT_LIMIT,
	};

	format_part(&walk, shape, 0);
}
