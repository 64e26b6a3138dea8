/* SPDX-License-Identifier: GPL-2.0 */
/* Text that covers the screen until it is dismissed, such as the help. */
#ifndef VIEWS_TUI_SHEET_H
#define VIEWS_TUI_SHEET_H

#include "views/tui/screen.h"

/* It shows while it has text, which must be safe for a terminal and end with a newline. */
struct sheet {
	struct buffer text;
	int top;
};

void sheet_draw(struct sheet *sheet);

/* Any key that does not scroll dismisses it. */
void sheet_key(struct sheet *sheet, int key);

#endif
