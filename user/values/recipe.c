// SPDX-License-Identifier: GPL-2.0
/* What the user asked for, as options and as the bytes that standing hooks keep. */
#include "values/recipe.h"

#include "base/alloc.h"

static const struct list {
	char letter;
	const char *option;
	size_t offset;
} lists[] = {
	{ 'A', "-A", offsetof(struct recipe, at_entry) },
	{ 'R', "-R", offsetof(struct recipe, at_return) },
	{ 'k', "--by", offsetof(struct recipe, keys) },
	{ 't', "--types", offsetof(struct recipe, type_files) },
	{ 0 },
};

static string_array *strings_of(const struct recipe *recipe, const struct list *list)
{
	return (string_array *)((char *)recipe + list->offset);
}

void recipe_release(struct recipe *recipe)
{
	for (const struct list *list = lists; list->option; list++)
		string_array_free(strings_of(recipe, list));
}

bool recipe_given(const struct recipe *recipe)
{
	return recipe->args || recipe->errors || recipe->condition || recipe->at_entry.count ||
	       recipe->at_return.count || recipe->keys.count;
}

static void pack(struct buffer *packed, char letter, const char *text)
{
	if (!text)
		return;
	buffer_putc(packed, letter);
	buffer_add(packed, text, strlen(text) + 1);
}

void recipe_pack(const struct recipe *recipe, struct buffer *packed)
{
	pack(packed, 'a', recipe->args ? "" : NULL);
	pack(packed, 'e', recipe->errors ? "" : NULL);
	pack(packed, 'g', recipe->graph ? "" : NULL);
	pack(packed, 'i', recipe->condition);
	for (const struct list *list = lists; list->option; list++)
		for (size_t i = 0; i < strings_of(recipe, list)->count; i++)
			pack(packed, list->letter, strings_of(recipe, list)->items[i]);
}

bool recipe_unpack(struct recipe *recipe, const char *packed, size_t size)
{
	*recipe = (struct recipe){ 0 };
	if (!size || packed[size - 1])
		return false;
	for (const char *entry = packed; entry < packed + size; entry += strlen(entry) + 1) {
		recipe->args |= *entry == 'a';
		recipe->errors |= *entry == 'e';
		recipe->graph |= *entry == 'g';
		if (*entry == 'i')
			recipe->condition = entry + 1;
		for (const struct list *list = lists; list->option; list++)
			if (*entry == list->letter)
				array_push(strings_of(recipe, list), xstrdup(entry + 1));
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

void recipe_describe(const struct recipe *recipe, struct buffer *text)
{
	buffer_puts(text, recipe->args ? " --args" : "");
	buffer_puts(text, recipe->errors ? " --errors" : "");
	if (recipe->condition)
		describe(text, "--if", recipe->condition);
	for (const struct list *list = lists; list->option; list++)
		for (size_t i = 0; i < strings_of(recipe, list)->count; i++)
			describe(text, list->option, strings_of(recipe, list)->items[i]);
}
