/* SPDX-License-Identifier: GPL-2.0 */
/* The list of functions that --brief hides: the built-in one, and the parser of any. */
#ifndef VIEWS_BRIEF_LIST_H
#define VIEWS_BRIEF_LIST_H

#include "views/pattern.h"

struct brief_group {
	const char *name;
	pattern_array patterns;
};

/* A zeroed one is empty. */
struct brief_list {
	ARRAY(struct brief_group) groups; /* each has a pattern */
	char *text; /* what they point into */
};

const char *brief_list_builtin(void);

/* Replaces the list. Lines end in LF. */
void brief_list_parse(struct brief_list *list, const char *text);
void brief_list_free(struct brief_list *list);

#endif
