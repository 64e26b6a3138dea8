// SPDX-License-Identifier: GPL-2.0
/* Cuts a function's label to a width, so that the function's own name stays. */
#include "views/label.h"

#include <ctype.h>
#include <stdbool.h>

#define FIRST_WIDE_LEAD 0xe3 /* in UTF-8, that of U+3000 */

static size_t width_of(unsigned char byte)
{
	return (byte & 0xc0) == 0x80 ? 0 : byte >= FIRST_WIDE_LEAD ? 2 : 1;
}

size_t label_fit(const char *text, size_t columns)
{
	size_t length;

	for (length = 0; text[length] && width_of(text[length]) <= columns; length++)
		columns -= width_of(text[length]);
	return length;
}

/* What follows a dot in the name of a compiler's copy, a Go closure or a library. */
static bool is_suffix(const char *word)
{
	static const char *const suffixes[] = { "isra", "part",	    "cold", "constprop",
						"llvm", "lto_priv", "so" };
	size_t length = strcspn(word, ".");

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (length == strlen(suffixes[i]) && !memcmp(word, suffixes[i], length))
			return true;
	return !strncmp(word, "func", strlen("func")) &&
	       isdigit((unsigned char)word[strlen("func")]);
}

static bool starts_name(const char *word)
{
	return (((*word | 0x20) >= 'a' && (*word | 0x20) <= 'z') || *word == '_' || *word == '~') &&
	       !is_suffix(word);
}

/* It follows the last separator that is outside brackets, and before the path of a source file. */
static const char *own_name(const char *label)
{
	const char *own = label;
	unsigned int depth = 0;

	for (const char *at = label; *at; at++) {
		if (strchr("<([{", *at))
			depth++;
		else if (strchr(">)]}", *at))
			depth -= depth > 0;
		else if (!depth && strchr(" :", *at) && at[1] == '/')
			break;
		else if (!depth && strchr(":./", *at) && starts_name(at + 1))
			own = at + 1;
	}
	return own;
}

void label_add_cut(struct buffer *text, const char *label, size_t columns, const char *mark)
{
	const char *own = label[label_fit(label, columns)] ? own_name(label) : label;
	size_t width = 0;

	for (const char *at = label; *at; at++)
		width += width_of(*at);
	if (own != label) {
		buffer_puts(text, mark);
		columns--;
	}
	while (label < own && (width > columns || !width_of(*label)))
		width -= width_of(*label++);
	buffer_add(text, label, label_fit(label, width > columns ? columns - 1 : columns));
	buffer_puts(text, width > columns ? mark : "");
}
