// SPDX-License-Identifier: GPL-2.0
/* Values as text and as JSON. */
#include "views/value_text.h"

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
		buffer_putc(text, '<');
		text_add_safe(text, value->text && *value->text ? value->text : "fault");
		buffer_putc(text, '>');
		return;
	}
	if (value->type == VALUE_STRING)
		text_add_quoted(text, value->text);
	else if (value->type == VALUE_WORD || (value->text && *value->text))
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

void call_add_values_text(struct buffer *text, const struct call *call)
{
	const char *before = "";
	struct value value;
	bool braced = false;

	buffer_putc(text, '(');
	for (struct values rest = call->entry_values; values_next(&rest, &value); before = ", ") {
		buffer_puts(text, before);
		call_read_late(call, &value);
		value_add_named(text, &value);
	}
	buffer_putc(text, ')');
	if (call_result(call, &value)) {
		buffer_puts(text, " = ");
		value_add_text(text, &value);
	}
	for (struct values rest = call->return_values; values_next(&rest, &value);) {
		if (value.flags & VALUE_RESULT || call_value_is_late(call, &value))
			continue;
		buffer_puts(text, braced ? ", " : " {");
		value_add_named(text, &value);
		braced = true;
	}
	buffer_puts(text, braced ? "}" : "");
}

void value_add_json(struct buffer *text, const struct value *value)
{
	if (value->type == VALUE_SIGNED || value->type == VALUE_UNSIGNED) {
		add_number(text, value);
	} else if (value->flags & VALUE_NAMED) {
		char *address = xstrndup(value->text, strcspn(value->text, " "));

		text_add_json(text, address);
		free(address);
	} else {
		text_add_json(text, value->type == VALUE_FAULT ? NULL : value->text);
	}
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
