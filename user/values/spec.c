// SPDX-License-Identifier: GPL-2.0
/* The value spec: the values that the user asked for. */
#include "values/spec.h"

static const struct list {
	const char *option;
	size_t offset;
} lists[] = {
	{ "-A", offsetof(struct value_spec, at_entry) },
	{ "-R", offsetof(struct value_spec, at_return) },
	{ "--by", offsetof(struct value_spec, keys) },
	{ "--key", offsetof(struct value_spec, span_keys) },
	{ "--types", offsetof(struct value_spec, type_files) },
	{ 0 },
};

static string_array *strings_of(const struct value_spec *value_spec, const struct list *list)
{
	return (string_array *)((char *)value_spec + list->offset);
}

void value_spec_release(struct value_spec *value_spec)
{
	for (const struct list *list = lists; list->option; list++)
		string_array_free(strings_of(value_spec, list));
}

bool value_spec_given(const struct value_spec *value_spec)
{
	return value_spec->args || value_spec->errors || value_spec->condition ||
	       value_spec->at_entry.count || value_spec->at_return.count ||
	       value_spec->keys.count || value_spec->span_keys.count || value_spec->track;
}

static void describe(struct buffer *text, const char *option, const char *value)
{
	bool plain = *value && !value[strspn(value, "abcdefghijklmnopqrstuvwxyz"
						    "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.:@/-")];

	buffer_printf(text, " %s %s", option, plain ? "" : "'");
	for (; *value; value++)
		if (*value == '\'')
			buffer_puts(text, "'\\''");
		else
			buffer_putc(text, *value);
	buffer_puts(text, plain ? "" : "'");
}

void value_spec_describe(const struct value_spec *value_spec, struct buffer *text)
{
	buffer_puts(text, value_spec->args ? " --args" : "");
	buffer_puts(text, value_spec->errors ? " --errors" : "");
	if (value_spec->condition)
		describe(text, "--if", value_spec->condition);
	for (const struct list *list = lists; list->option; list++) {
		if (value_spec->own_keys && strings_of(value_spec, list) == &value_spec->keys)
			continue;
		for (size_t i = 0; i < strings_of(value_spec, list)->count; i++)
			describe(text, list->option, strings_of(value_spec, list)->items[i]);
	}
}
