// SPDX-License-Identifier: GPL-2.0
/* A cursor in a list of any length, which is walked only as far as the screen reaches. */
#include "views/tui/list.h"

uint32_t list_step(struct list *list, uint32_t row, bool back)
{
	if (list->step)
		return list->step(list, row, back);
	return back ? (row ? row - 1 : list->count) : row < list->count ? row + 1 : 0;
}

/* Returns how many steps there was room for. */
static int walk(struct list *list, uint32_t *row, int steps, bool back)
{
	int taken = 0;

	for (uint32_t next; taken < steps && (next = list_step(list, *row, back)); taken++)
		*row = next;
	return taken;
}

uint32_t list_top(struct list *list, int height)
{
	uint32_t top, bottom;
	int below;

	if (!list->step)
		list->cursor = MIN(list->cursor, list->count);
	top = bottom = list->cursor = list->cursor ?: list_step(list, 0, false);
	below = walk(list, &bottom, height - 1, false);
	list->line = walk(list, &top, MIN(MAX(list->line, height - 1 - below), height - 1), true);
	return top;
}

bool list_key(struct list *list, int key, int height)
{
	switch (key) {
	case INPUT_UP:
		list->line -= walk(list, &list->cursor, 1, true);
		return true;
	case INPUT_DOWN:
		list->line += walk(list, &list->cursor, 1, false);
		return true;
	case INPUT_PAGE_UP:
	case INPUT_PAGE_DOWN:
		walk(list, &list->cursor, height, key == INPUT_PAGE_UP);
		return true;
	case INPUT_HALF_UP:
	case INPUT_HALF_DOWN:
		walk(list, &list->cursor, (height + 1) / 2, key == INPUT_HALF_UP);
		return true;
	case INPUT_HOME:
	case INPUT_END:
		list->cursor = list_step(list, 0, key == INPUT_END);
		return true;
	default:
		return false;
	}
}

void list_jump(struct list *list, uint32_t row, int height)
{
	uint32_t shown = list_top(list, height);
	int line = 0;

	for (; line < height && shown && shown != row; line++)
		shown = list_step(list, shown, false);
	list->line = line < height && shown == row ? line : height / 2;
	list->cursor = row;
}
