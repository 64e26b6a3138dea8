// SPDX-License-Identifier: GPL-2.0
/* The list of functions that --brief hides: the built-in one, and the parser of any. */
#include "views/brief_list.h"

#include <ctype.h>

#include "base/alloc.h"
#include "base/embed.h"

#define UNNAMED_GROUP "listed"

EMBED_TEXT(builtin, "user/views/brief_list.txt");

const char *brief_list_builtin(void)
{
	return builtin;
}

/* A '#' within a word is part of a name, as in Ruby's Array#each. */
static char *strip(char *line)
{
	char *end;

	while (isspace((unsigned char)*line))
		line++;
	for (end = line; *end; end++)
		if (*end == '#' && (end == line || isspace((unsigned char)end[-1])))
			break;
	while (end > line && isspace((unsigned char)end[-1]))
		end--;
	*end = '\0';
	return line;
}

void brief_list_parse(struct brief_list *list, const char *text)
{
	const char *heading = UNNAMED_GROUP;
	struct brief_group *group = NULL;

	brief_list_free(list);
	list->text = xstrdup(text);
	for (char *rest = list->text; rest;) {
		char *line = strip(strsep(&rest, "\n"));
		char *bracket = *line == '[' ? strchr(line, ']') : NULL;

		if (bracket && !bracket[1]) {
			*bracket = '\0';
			heading = strip(line + 1);
			group = NULL;
		} else if (*line) {
			if (!group)
				array_push(&list->groups, (struct brief_group){ heading });
			group = array_last(&list->groups);
			array_push(&group->patterns, line);
		}
	}
}

void brief_list_free(struct brief_list *list)
{
	for (size_t i = 0; i < list->groups.count; i++)
		array_free(&list->groups.items[i].patterns);
	array_free(&list->groups);
	free(list->text);
	list->text = NULL;
}
