/* SPDX-License-Identifier: GPL-2.0 */
/* One row of the browser's call tree as text: its line, and all that is known of it. */
#ifndef VIEWS_TUI_ROW_TEXT_H
#define VIEWS_TUI_ROW_TEXT_H

#include "views/tui/pane.h"

/* Each returns the column after the figures. */
int row_draw_heading(const struct browser *browser);
int row_draw_figures(const struct browser *browser, const struct row *row, int y, uint32_t style);

void row_draw_name(struct browser *browser, const struct row *row, int y, int x, uint32_t style);
bool row_matches(struct browser *browser, const struct row *row);

/* In one line, who and when; in many, also its values and what led to it. */
void row_add_summary(struct buffer *text, const struct browser *browser, const struct row *row);
void row_add_details(struct buffer *text, const struct browser *browser, const struct row *row);

#endif
