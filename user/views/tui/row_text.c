// SPDX-License-Identifier: GPL-2.0
/* One row of the browser's call tree as text: its line, and all that is known of it. */
#include "views/tui/row_text.h"

#include "views/frame_text.h"
#include "views/task_text.h"
#include "views/tree/text.h"

#define WIDE_SCREEN 100 /* has room for self times */
#define CALLERS_LISTED 1000

static int draw_cells(const struct browser *browser, int y, uint32_t style, const char *first,
		      const char *self, const char *last)
{
	int x = screen_printf(y, 1, style, "%10s ", first);

	if (browser->tree->sampled || screen_columns() >= WIDE_SCREEN)
		x = screen_printf(y, x, style, "%10s ", self);
	return screen_printf(y, x, style, "%*s ", browser->tree->sampled ? 11 : 7, last);
}

int row_draw_heading(const struct browser *browser)
{
	bool sampled = browser->tree->sampled;
	int x = draw_cells(browser, HEADING_ROW, STYLE_BOLD, sampled ? "CHILDREN" : "DURATION",
			   "SELF", sampled ? "TOTAL" : "TID");

	screen_printf(HEADING_ROW, x, STYLE_BOLD, "  FUNCTION");
	return x;
}

int row_draw_figures(const struct browser *browser, const struct row *row, int y, uint32_t style)
{
	const struct catalog *catalog = browser->rows->catalog;
	uint64_t whole = browser->tree->nodes.items->total;
	bool timed = row->duration || row->outcome == CALL_RETURNED;

	if (row->kind == ROW_FRAME)
		return draw_cells(browser, y, style, amount_share(row->duration, whole).text,
				  amount_share(row->self, whole).text,
				  amount_brief(&browser->measure, row->duration).text);
	if (row->failed)
		screen_printf(y, 0, style | STYLE_ERROR, "x");
	return draw_cells(browser, y, style, timed ? format_time(row->duration).text : "",
			  timed && row->kind == ROW_CALL ? format_time(row->self).text : "",
			  row->task ? format_number(catalog_task(catalog, row->task)->tid).text :
				      "");
}

bool row_matches(struct browser *browser, const struct row *row)
{
	return search_matches_func(browser, browser->rows->catalog, row->func) ||
	       (!(browser->search.pairs & ~row->pairs) &&
		search_matches(&browser->search, row->text));
}

void row_draw_name(struct browser *browser, const struct row *row, int y, int x, uint32_t style)
{
	static const uint8_t styles[] = {
		[ROW_WAIT] = STYLE_WAIT, [ROW_HANDOFF] = STYLE_LINK, [ROW_GAP] = STYLE_ERROR
	};
	const char *ending = tree_text_ending(row->outcome);
	int width = screen_columns();

	if (row->context != CONTEXT_TASK)
		x = screen_put(y, x, width, style | STYLE_INTERRUPT, "! ");
	if (row->kind == ROW_CALL && row->link)
		x = screen_put(y, x, width, style | STYLE_LINK, "<- ");
	style |= row->failed ? STYLE_ERROR : styles[row->kind];
	style |= row_matches(browser, row) ? STYLE_MATCH : 0;
	if (row->func)
		x = screen_put_label(y, x, width, style,
				     catalog_label(browser->rows->catalog, row->func));
	x = screen_put(y, x, width, style, row->text ?: "()");
	if (ending)
		screen_printf(y, x, style, " /* %s */", ending);
}

void row_add_summary(struct buffer *text, const struct browser *browser, const struct row *row)
{
	const struct rows *rows = browser->rows;

	if (row->kind == ROW_FRAME) {
		amount_add(text, &browser->measure, row->duration);
		buffer_puts(text, ", of which its own: ");
		amount_add(text, &browser->measure, row->self);
		return;
	}
	if (row->context != CONTEXT_TASK)
		buffer_printf(text, "%s during ", context_name(row->context));
	if (row->task)
		task_add_text(text, rows->catalog, row->task, true);
	buffer_printf(text, "%sCPU %u, at %s s", row->task ? " on " : "", row->cpu,
		      format_seconds(row->start - MIN(row->start, rows->run->start)).text);
	if (row->kind == ROW_CALL && row->duration)
		buffer_printf(text, ", self %s", format_time(row->self).text);
}

static void add_stack(struct buffer *text, const struct catalog *catalog, uint32_t id)
{
	const struct stack *stack = catalog_stack(catalog, id);

	for (uint32_t i = 0; i < stack->count; i++) {
		buffer_puts(text, "  ");
		frame_add_text(text, catalog, &stack->frames[i]);
		buffer_putc(text, '\n');
	}
	if (stack->cut)
		buffer_puts(text, "  " STACK_IS_CUT "\n");
}

void row_add_details(struct buffer *text, const struct browser *browser, const struct row *row)
{
	const struct rows *rows = browser->rows;

	buffer_printf(text, "%s%s\n\n", row->func ? catalog_label(rows->catalog, row->func) : "",
		      row->text ?: "()");
	if (row->kind != ROW_FRAME && row->duration)
		buffer_printf(text, "%s in ", format_time(row->duration).text);
	row_add_summary(text, browser, row);
	buffer_putc(text, '\n');
	if (row->stack || row->parent)
		buffer_printf(text, "\n%s, nearest first:\n",
			      row->kind == ROW_WAIT && row->stack ? "The waker's stack" :
								    "Callers");
	for (int listed = 0; !row->stack && row->parent && listed < CALLERS_LISTED; listed++) {
		row = rows_at(rows, row->parent);
		buffer_printf(text, "  %s\n", catalog_label(rows->catalog, row->func));
	}
	if (row->stack)
		add_stack(text, rows->catalog, row->stack);
}
