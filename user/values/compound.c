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
	enum format format;
	int budget;
	bool cut;
};

static void format_part(struct walk *walk, const struct member *part);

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

static void format_scalar(struct walk *walk, const struct member *part, unsigned int bits)
{
	struct field field = {
		.type = part->type,
		.format = walk->format ?: natural_format(part->type, part->name),
		.bits = bits,
	};
	struct value value;

	format_word(walk->formatter, &field, extract(walk, part->bit_offset, bits), &value);
	if (value.type != VALUE_WORD)
		buffer_printf(walk->text, value.type == VALUE_SIGNED ? "%" PRId64 : "%" PRIu64,
			      value.number);
}

static void format_wide(struct walk *walk, const struct member *part)
{
	uint64_t low = extract(walk, part->bit_offset, 64);
	uint64_t high = extract(walk, part->bit_offset + 64, 64);
	unsigned __int128 number = (unsigned __int128)high << 64 | low;
	char digits[40], *first = digits + sizeof(digits);

	if (walk->format == FORMAT_HEX) {
		buffer_printf(walk->text, "0x%016" PRIx64 "%016" PRIx64, high, low);
		return;
	}
	if (type_is_signed(part->type) && (int64_t)high < 0) {
		buffer_putc(walk->text, '-');
		number = -number;
	}
	do
		*--first = '0' + number % 10;
	while (number /= 10);
	buffer_add(walk->text, first, digits + sizeof(digits) - first);
}

static void format_record(struct walk *walk, const struct member *record)
{
	buffer_putc(walk->text, '{');
	for (uint32_t i = 0; i < type_length(record->type) && !walk->cut; i++) {
		struct member member = type_member(record->type, i);

		buffer_printf(walk->text, "%s%s%s", i ? ", " : "", member.name,
			      *member.name ? "=" : "");
		member.bit_offset += record->bit_offset;
		format_part(walk, &member);
	}
	buffer_putc(walk->text, '}');
}

static void format_array(struct walk *walk, const struct member *array)
{
	struct member element = { array->name, type_target(array->type), array->bit_offset };
	uint32_t length = type_length(array->type);

	if (type_is_char(element.type) && !walk->format) {
		const uint8_t *start = walk->bytes + array->bit_offset / 8;
		size_t there = MIN(length, (walk->bits - array->bit_offset) / 8);
		size_t size = strnlen((const char *)start, there);

		format_quoted(walk->text, start, size, '"');
		if (size == there && there < length)
			give_up(walk);
		return;
	}
	buffer_putc(walk->text, '[');
	for (uint32_t i = 0; i < length && !walk->cut; i++) {
		buffer_puts(walk->text, i ? ", " : "");
		format_part(walk, &element);
		element.bit_offset += 8 * type_size(element.type);
	}
	buffer_putc(walk->text, ']');
}

static void format_part(struct walk *walk, const struct member *part)
{
	uint64_t bits = part->bit_size ?: 8 * type_size(part->type);
	enum type_class class = type_class(part->type);
	bool container = class == TYPE_RECORD || class == TYPE_ARRAY;

	if (walk->text->length > TEXT_LIMIT || --walk->budget < 0 ||
	    part->bit_offset + (container ? 0 : bits) > walk->bits)
		give_up(walk);
	else if (class == TYPE_RECORD)
		format_record(walk, part);
	else if (class == TYPE_ARRAY)
		format_array(walk, part);
	else if (class == TYPE_INTEGER && bits == 128)
		format_wide(walk, part);
	else if (class != TYPE_FLOAT && bits && bits <= 64)
		format_scalar(walk, part, bits);
	else
		buffer_putc(walk->text, '?');
}

void format_compound(struct formatter *formatter, const struct field *field, const uint8_t *bytes,
		     size_t size)
{
	struct walk walk = {
		.formatter = formatter,
		.text = &formatter->text,
		.bytes = bytes,
		.bits = 8 * size,
		.format = field->inner_format,
		.budget = TEXT_LIMIT,
	};

	format_part(&walk, &(struct member){ field->own_name, field->type });
}
