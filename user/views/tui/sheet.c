// SPDX-License-Identifier: GPL-2.0
/* Text that covers the screen until it is dismissed, such as the help. */
#include "views/tui/sheet.h"

#include <limits.h>

#include "base/alloc.h"
#include "base/array.h"
#include "views/label.h"

#define NARROWEST 2 /* columns, for a wide character */

static void wrap(const char *text, string_array *lines)
{
	while (*text) {
		size_t whole = strcspn(text, "\n");
		size_t length = label_fit(text, MAX(screen_columns(), NARROWEST));
		const char *space = length < whole ? memrchr(text, ' ', length + 1) : NULL;

		length = space && space > text + length / 2 ? (size_t)(space - text) :
							      MIN(length, whole);
		array_push(lines, xstrndup(text, length));
		text += length;
		text += *text == '\n' || *text == ' ';
	}
}

void sheet_draw(struct sheet *sheet)
{
	int height = screen_rows() - 1, count;
	string_array lines = { 0 };

	wrap(buffer_string(&sheet->text), &lines);
	count = (int)lines.count;
	sheet->top = MAX(0, MIN(sheet->top, count - height));
	for (int y = 0; y < height && sheet->top + y < count; y++)
		screen_put(y, 0, screen_columns(), STYLE_PLAIN, lines.items[sheet->top + y]);
	screen_printf(height, 0, STYLE_REVERSE, " %sq: back ",
		      sheet->top + height < count ? "Space: more  " : "");
	string_array_free(&lines);
}

void sheet_key(struct sheet *sheet, int key)
{
	int height = screen_rows() - 1;

	if (key == INPUT_UP || key == INPUT_DOWN)
		sheet->top += key == INPUT_UP ? -1 : 1;
	else if (key == INPUT_PAGE_UP || key == INPUT_PAGE_DOWN)
		sheet->top += key == INPUT_PAGE_UP ? -height : height;
	else if (key == INPUT_HALF_UP || key == INPUT_HALF_DOWN)
		sheet->top += (key == INPUT_HALF_UP ? -height : height) / 2;
	else if (key == INPUT_HOME || key == INPUT_END)
		sheet->top = key == INPUT_HOME ? 0 : INT_MAX / 2;
	else if (key != INPUT_REDRAW)
		sheet->text.length = sheet->top = 0;
}
