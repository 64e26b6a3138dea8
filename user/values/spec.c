// SPDX-License-Identifier: GPL-2.0
/* The value spec: the values that the user asked for, as options and packed for standing hooks. */
#include "values/spec.h"

#include "base/alloc.h"

static const struct list {
	char letter;
	const char *option;
	size_t offset;
} lists[] = {
	{ 'A', "-A", offsetof(struct value_spec, at_entry) },
	{ 'R', "-R", offsetof(struct value_spec, at_return) },
	{ 'k', "--by", offsetof(struct value_spec, keys) },
	{ 'K', "--key", offsetof(struct value_spec, span_keys) },
	{ 't', "--types", offsetof(struct value_spec, type_files) },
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

static void pack(struct buffer *packed, char letter, const char *text)
{
	if (!text)
		return;
	buffer_putc(packed, letter);
	buffer_add(packed, text, strlen(text) + 1);
}

void value_spec_pack(const struct value_spec *value_spec, struct buffer *packed)
{
	pack(packed, 'a', value_spec->args ? "" : NULL);
	pack(packed, 'e', value_spec->errors ? "" : NULL);
	pack(packed, 'g', value_spec->graph ? "" : NULL);
	pack(packed, 'i', value_spec->condition);
	for (const struct list *list = lists; list->option; list++)
		for (size_t i = 0; i < strings_of(value_spec, list)->count; i++)
			pack(packed, list->letter, strings_of(value_spec, list)->items[i]);
}

bool value_spec_unpack(struct value_spec *value_spec, const char *packed, size_t size)
{
	*value_spec = (struct value_spec){ 0 };
	if (!size || packed[size - 1])
		return false;
	for (const char *entry = packed; entry < packed + size; entry += strlen(entry) + 1) {
		value_spec->args |= *entry == 'a';
		value_spec->errors |= *entry == 'e';
		value_spec->graph |= *entry == 'g';
		if (*entry == 'i')
			value_spec->condition = entry + 1;
		for (const struct list *list = lists; list->option; list++)
			if (*entry == list->letter)
				array_push(strings_of(value_spec, list), xstrdup(entry + 1));
	}
	return true;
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
	for (const struct list *list = lists; list->option; list++)
		for (size_t i = 0; i < strings_of(value_spec, list)->count; i++)
			describe(text, list->option, strings_of(value_spec, list)->items[i]);
}
