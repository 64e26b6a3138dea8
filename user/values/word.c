// SPDX-License-Identifier: GPL-2.0
/* Formats one word as a number, an error, an enum, flags, an address or a symbol. */
#include <endian.h>
#include <inttypes.h>

#include "values/errors.h"
#include "values/formatter.h"

/* A word of unknown type that is nearer to 0 is taken for a number, and any other for bits. */
#define PLAUSIBLE (1 << 24)

/* The kernel's own dev_t, which is not the one that programs see. */
#define MINOR_BITS 20

static void add_hex(struct buffer *text, uint64_t word)
{
	int digits = word ? (67 - __builtin_clzll(word)) / 4 : 1;
	char *end = buffer_room(text, digits + 2);

	*end++ = '0';
	*end++ = 'x';
	for (int i = digits; i--; word >>= 4)
		end[i] = "0123456789abcdef"[word & 15];
	text->length += digits + 2;
}

static void as_text(struct formatter *formatter, const char *text, struct value *value)
{
	buffer_puts(&formatter->text, text);
	value->type = VALUE_WORD;
}

static void as_number(uint64_t number, bool is_signed, struct value *value)
{
	value->type = is_signed ? VALUE_SIGNED : VALUE_UNSIGNED;
	value->number = number;
}

static bool as_error(struct formatter *formatter, int64_t number, struct value *value)
{
	const char *name = is_error(number) ? error_name(-number) : NULL;

	if (!name)
		return false;
	buffer_putc(&formatter->text, '-');
	as_text(formatter, name, value);
	value->number = number;
	value->flags |= VALUE_ERROR;
	return true;
}

static void as_pointer(struct formatter *formatter, uint64_t address, bool symbol,
		       struct value *value)
{
	if (!address) {
		as_text(formatter, "NULL", value);
	} else if (is_error(address)) {
		as_text(formatter, "ERR_PTR(", value);
		if (!as_error(formatter, address, value))
			buffer_printf(&formatter->text, "%" PRId64, address);
		buffer_putc(&formatter->text, ')');
		value->flags |= VALUE_ERROR;
	} else if (!symbol || !formatter->locate ||
		   !formatter->locate(formatter->context, address, &formatter->text)) {
		add_hex(&formatter->text, address);
	}
}

static void as_guess(struct formatter *formatter, uint64_t word, int64_t number,
		     struct value *value)
{
	if (number > -PLAUSIBLE && number < PLAUSIBLE)
		as_number(number, true, value);
	else
		add_hex(&formatter->text, word);
}

static const char *constant_name(const struct shape *shape, uint64_t word)
{
	for (const struct constant *constant = shape->constants; constant;
	     constant = constant->next)
		if ((word & constant->mask) == constant->value)
			return constant->name;
	return NULL;
}

static void as_enum(struct formatter *formatter, const struct shape *shape, uint64_t number,
		    struct value *value)
{
	const char *name = constant_name(shape, number);

	as_number(number, shape->traits & SHAPE_SIGNED, value);
	if (name)
		as_text(formatter, name, value);
}

/* If no name fits, the number is left to stand for itself. */
static void add_flags(struct buffer *text, const struct shape *shape, uint64_t word)
{
	uint64_t named = 0;

	for (const struct constant *flag = shape->constants; flag; flag = flag->next) {
		if (named & flag->mask || (word & flag->mask) != flag->value)
			continue;
		buffer_puts(text, named ? "|" : "");
		buffer_puts(text, flag->name);
		named |= flag->mask;
	}
	if (named && word & ~named) {
		buffer_putc(text, '|');
		add_hex(text, word & ~named);
	}
}

/* A result that the module counts as an error is shown as one, unless its enum has a name for it. */
static bool as_failure(struct formatter *formatter, const struct shape *shape, int64_t number,
		       struct value *value)
{
	return shape->traits & SHAPE_MAY_FAIL && is_error(number) &&
	       !(shape->format == FORMAT_ENUM && constant_name(shape, number)) &&
	       as_error(formatter, number, value);
}

void format_word(struct formatter *formatter, const struct shape *shape, uint64_t word,
		 struct value *value)
{
	unsigned int spare = 64 - shape->bits;
	int64_t number;

	word = shape->traits & SHAPE_BIG_ENDIAN ? be64toh(word) >> spare : word << spare >> spare;
	number = (int64_t)(word << spare) >> spare;
	if (value->flags & VALUE_GUESSED && !(word >> 32) && is_error((int32_t)word))
		number = (int32_t)word;
	value->type = VALUE_WORD;
	value->number = word;
	if (as_failure(formatter, shape, number, value))
		return;
	switch (shape->format) {
	case FORMAT_ERROR:
		if (!as_error(formatter, number, value))
			as_number(number, true, value);
		break;
	case FORMAT_SIGNED:
		as_number(number, true, value);
		break;
	case FORMAT_HEX:
		add_hex(&formatter->text, word);
		break;
	case FORMAT_OCTAL:
		buffer_printf(&formatter->text, "%#" PRIo64, word);
		break;
	case FORMAT_CHAR:
		format_quoted(&formatter->text, &(uint8_t){ word }, 1, '\'');
		break;
	case FORMAT_BOOL:
		if (word > 1)
			as_number(word, false, value);
		else
			as_text(formatter, word ? "true" : "false", value);
		break;
	case FORMAT_ENUM:
		as_enum(formatter, shape, shape->traits & SHAPE_SIGNED ? (uint64_t)number : word,
			value);
		break;
	case FORMAT_FLAGS:
		as_number(shape->traits & SHAPE_SIGNED ? (uint64_t)number : word,
			  shape->traits & SHAPE_SIGNED, value);
		add_flags(&formatter->text, shape, word);
		break;
	case FORMAT_DEVICE:
		as_number(word, false, value);
		buffer_printf(&formatter->text, "%" PRIu64 ":%" PRIu64, word >> MINOR_BITS,
			      word & ((1U << MINOR_BITS) - 1));
		break;
	case FORMAT_IP_WORD:
		as_number(word, false, value);
		format_address(&formatter->text, (const uint8_t *)&(uint32_t){ htobe32(word) },
			       sizeof(uint32_t));
		break;
	case FORMAT_GUESS:
		as_guess(formatter, word, number, value);
		break;
	case FORMAT_UNSIGNED:
		as_number(word, false, value);
		break;
	default:
		as_pointer(formatter, word, shape->format == FORMAT_SYMBOL, value);
	}
}
