// SPDX-License-Identifier: GPL-2.0
/* The browser's search, which is for plain text. */
#include "base/alloc.h"
#include "views/tui/pane.h"

void search_set(struct search *search, const char *text)
{
	free(search->text);
	search->text = text ? xstrdup(text) : NULL;
	search->any_case = text && !strpbrk(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
	search->pairs = text ? text_pairs(text) : 0;
	for (size_t i = 0; i < ARRAY_SIZE(search->labels); i++)
		array_free(&search->labels[i]);
}

bool search_matches(const struct search *search, const char *text)
{
	if (!search->text || !text)
		return false;
	return (search->any_case ? strcasestr : strstr)(text, search->text);
}

bool search_matches_func(struct browser *browser, const struct catalog *catalog, uint32_t func)
{
	struct search *search = &browser->search;
	uint8_t *known = array_slot(&search->labels[catalog == browser->tree->catalog], func);

	if (!*known)
		*known = 1 + (func && search_matches(search, catalog_label(catalog, func)));
	return *known - 1;
}
