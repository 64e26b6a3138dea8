// SPDX-License-Identifier: GPL-2.0
/* Formats one word as a number, an error, an enum, a pointer or a symbol. */
#include <inttypes.h>

#include "values/errors.h"
#include "values/formatter.h"

/* A word of unknown type that is nearer to 0 is taken for a number, and any other for bits. */
#define PLAUSIBLE (1 << 24)

static bool is_among(const char *name, const char *const *names)
{
	const char *last = strrchr(name, '_');

	for (name = last ? last + 1 : name; *names; names++)
		if (!strcmp(name, *names))
			return true;
	return false;
}

static enum format integer_format(struct type type, const char *name)
{
	static const char *const errors[] = { "err", "error",  "errno",	 "ret", "retval",
					      "rc",  "result", "status", "res", NULL };
	static const char *const addresses[] = { "addr", "address", "vaddr", "ip", NULL };

	if (type_is_char(type))
		return FORMAT_CHAR;
	if (type_is_signed(type))
		return is_among(name, errors) ? FORMAT_ERROR : FORMAT_SIGNED;
	if (type_is_called(type, "umode_t"))
		return FORMAT_OCTAL;
	if (type_is_called(type, "gfp_t") || type_is_called(type, "uintptr_t") ||
	    (type_size(type) == sizeof(uint64_t) && is_among(name, addresses)))
		return FORMAT_HEX;
	return FORMAT_UNSIGNED;
}

/* Tracepoints and allocators are told who called in a plain word. */
static bool is_return_address(struct type type, const char *name)
{
	return (!strcmp(name, "location") || !strcmp(name, "call_site") ||
		!strcmp(name, "callsite") || !strcmp(name, "caller")) &&
	       (type_class(type) == TYPE_POINTER ? type_class(type_target(type)) == TYPE_VOID :
						   type_size(type) == sizeof(uint64_t));
}

enum format natural_format(struct type type, const char *name)
{
	if (is_return_address(type, name))
		return FORMAT_SYMBOL;
	switch (type_class(type)) {
	case TYPE_BOOL:
		return FORMAT_BOOL;
	case TYPE_ENUM:
		return FORMAT_ENUM;
	case TYPE_POINTER:
		return type_class(type_target(type)) == TYPE_FUNCTION ? FORMAT_SYMBOL :
									FORMAT_POINTER;
	default:
		return integer_format(type, name);
	}
}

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
	} else if (!symbol || !formatter->locate(formatter->context, address, &formatter->text)) {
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

static void as_enum(struct formatter *formatter, const struct field *field, uint64_t number,
		    struct value *value)
{
	const char *name = type_enumerator_name(field->type, number);

	as_number(number, type_is_signed(field->type), value);
	if (name)
		as_text(formatter, name, value);
}

/* A result that the module counts as an error is shown as one, unless its enum has a name for it. */
static bool as_failure(struct formatter *formatter, const struct field *field, int64_t number,
		       struct value *value)
{
	return field->is_result && is_error(number) &&
	       !(field->format == FORMAT_ENUM && type_enumerator_name(field->type, number)) &&
	       as_error(formatter, number, value);
}

void format_word(struct formatter *formatter, const struct field *field, uint64_t word,
		 struct value *value)
{
	unsigned int spare = 64 - field->bits;
	int64_t number = (int64_t)(word << spare) >> spare;

	word = word << spare >> spare;
	if (field->flags & VALUE_GUESSED && !(word >> 32) && is_error((int32_t)word))
		number = (int32_t)word;
	value->type = VALUE_WORD;
	value->number = word;
	value->flags = field->flags;
	if (as_failure(formatter, field, number, value))
		return;
	switch (field->format) {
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
		as_enum(formatter, field, type_is_signed(field->type) ? (uint64_t)number : word,
			value);
		break;
	case FORMAT_GUESS:
		as_guess(formatter, word, number, value);
		break;
	case FORMAT_UNSIGNED:
		as_number(word, false, value);
		break;
	default:
		as_pointer(formatter, word, field->format == FORMAT_SYMBOL, value);
	}
}
