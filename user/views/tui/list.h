/* SPDX-License-Identifier: GPL-2.0 */
/* A cursor in a list of any length, which is walked only as far as the screen reaches. */
#ifndef VIEWS_TUI_LIST_H
#define VIEWS_TUI_LIST_H

#include "views/tui/screen.h"

/* Rows are numbered from 1. Row 0 comes before the first and after the last. */
struct list {
	uint32_t cursor; /* 0 in an empty list */
	int line; /* where on the screen the cursor is, from the list's first line */
	uint32_t count; /* if the rows are 1 to this, in order */
	uint32_t (*step)(struct list *list, uint32_t row, bool back); /* if they are not */
};

uint32_t list_step(struct list *list, uint32_t row, bool back);

/* The row to draw first, or 0. */
uint32_t list_top(struct list *list, int height);

/* False if the key is not one for moving. */
bool list_key(struct list *list, int key, int height);

/* Scrolls only if the row is out of sight. */
void list_jump(struct list *list, uint32_t row, int height);

#endif
