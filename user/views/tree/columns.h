/* SPDX-License-Identifier: GPL-2.0 */
/* The columns to the left of the call tree. */
#ifndef VIEWS_TREE_COLUMNS_H
#define VIEWS_TREE_COLUMNS_H

#include "views/tree/block.h"
#include "views/tree/tree.h"

struct columns {
	struct tree_fields fields;
	const struct run *run;
	const struct catalog *catalog;
	bool color;
};

bool columns_have(const struct columns *columns, enum tree_field field);

/* Whether any shows a length of time; any, an id. Without those the rest of a line has none. */
bool columns_timed(const struct columns *columns);
bool columns_identify(const struct columns *columns);

void columns_add_titles(const struct columns *columns, struct buffer *text);

/* Up to the bar. For what only leads up to a line, `figures` is false. */
void columns_add(const struct columns *columns, struct buffer *text, const struct line *line,
		 bool figures);

#endif
