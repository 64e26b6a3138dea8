// SPDX-License-Identifier: GPL-2.0
/* Values as text and as JSON. */
#include "views/value_text.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/text.h"
#include "base/units.h"

static void add_number(struct buffer *text, const struct value *value)
{
	bool negative = value->type == VALUE_SIGNED && (int64_t)value->number < 0;

	if (negative)
		buffer_putc(text, '-');
	buffer_puts(text, format_number(negative ? -value->number : value->number).text);
}

void value_add_text(struct buffer *text, const struct value *value)
{
	if (value->type == VALUE_FAULT) {
		buffer_puts(text, "<fault>");
		return;
	}
	if (value->type == VALUE_STRING)
		text_add_quoted(text, value->text);
	else if (value->type == VALUE_WORD)
		text_add_safe(text, value->text);
	else
		add_number(text, value);
	if (value->flags & VALUE_CUT)
		buffer_puts(text, "...");
	if (value->flags & VALUE_GUESSED)
		buffer_putc(text, '?');
}

void value_add_named(struct buffer *text, const struct value *value)
{
	text_add_safe(text, value->name);
	buffer_putc(text, '=');
	value_add_text(text, value);
}

void value_add_json(struct buffer *text, const struct value *value)
{
	if (value->type == VALUE_SIGNED || value->type == VALUE_UNSIGNED)
		add_number(text, value);
	else
		text_add_json(text, value->type == VALUE_FAULT ? NULL : value->text);
}

bool values_find(struct values values, const char *name, struct value *value)
{
	while (values_next(&values, value))
		if (!strcmp(value->name, name))
			return true;
	return false;
}

bool call_result(const struct call *call, struct value *value)
{
	for (struct values rest = call->return_values; values_next(&rest, value);)
		if (value->flags & VALUE_RESULT)
			return true;
	return false;
}

bool call_value_is_late(const struct call *call, const struct value *value)
{
	struct value early;

	return !(value->flags & VALUE_RESULT) &&
	       values_find(call->entry_values, value->name, &early) && early.type == VALUE_FAULT;
}

bool call_read_late(const struct call *call, struct value *value)
{
	struct value late;

	if (value->type != VALUE_FAULT || !values_find(call->return_values, value->name, &late) ||
	    !call_value_is_late(call, &late))
		return false;
	*value = late;
	return true;
}

void values_add_once(struct buffer *packed, const struct value *value)
{
	struct value earlier;

	if (!values_find(values_in(packed), value->name, &earlier))
		values_add(packed, value);
}

struct values values_unique(struct values values, struct buffer *packed)
{
	struct value value;

	packed->length = 0;
	while (values_next(&values, &value))
		values_add_once(packed, &value);
	return values_in(packed);
}

struct values call_values(const struct call *call, struct buffer *packed)
{
	struct value value, other;

	packed->length = 0;
	for (struct values rest = call->entry_values; values_next(&rest, &value);) {
		call_read_late(call, &value);
		values_add_once(packed, &value);
	}
	for (struct values rest = call->return_values; values_next(&rest, &value);) {
		char *renamed = NULL;

		if (call_value_is_late(call, &value))
			continue;
		if (values_find(call->entry_values, value.name, &other))
			value.name = renamed = xasprintf("%s@return", value.name);
		values_add_once(packed, &value);
		free(renamed);
	}
	return values_in(packed);
}

void values_add_json(struct buffer *text, struct values values)
{
	struct value value;

	buffer_putc(text, '{');
	for (bool first = true; values_next(&values, &value); first = false) {
		if (!first)
			buffer_putc(text, ',');
		text_add_json(text, value.name);
		buffer_putc(text, ':');
		value_add_json(text, &value);
	}
	buffer_putc(text, '}');
}
