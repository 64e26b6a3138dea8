// SPDX-License-Identifier: GPL-2.0
/* The browser's call tree: folding, and jumps to rows of interest. */
#include "base/alloc.h"
#include "views/tui/list.h"
#include "views/tui/row_text.h"

#define INDENT 2
#define ROWS_PER_KEY_CHECK (1 << 21)

struct calls_pane {
	struct pane pane;
	struct list list;
	const struct rows *rows;
	/* A row is open if `all_open`, unless it was toggled in this generation. */
	bool all_open;
	uint32_t generation;
	uint32_t origin; /* the level that is drawn without indentation */
	uint32_t before_jump;
	uint32_t slowest; /* where the latest jump to a slow call led */
};

static struct calls_pane *calls_of(struct pane *pane)
{
	return container_of(pane, struct calls_pane, pane);
}

static struct row *selection(const struct calls_pane *calls)
{
	return rows_at(calls->rows, calls->list.cursor);
}

static bool is_open(const struct calls_pane *calls, const struct row *row)
{
	return row->first &&
	       (!row->level || calls->all_open != (row->toggled == calls->generation));
}

static void set_open(const struct calls_pane *calls, struct row *row, bool open)
{
	if (row->first)
		row->toggled = open != calls->all_open ? calls->generation : 0;
}

/* With `folded`, rows that are out of sight count too. */
static inline uint32_t next_row(const struct calls_pane *calls, uint32_t id, bool folded)
{
	const struct row *row = rows_at(calls->rows, id);

	if (folded ? row->first : is_open(calls, row))
		return row->first;
	while (!row->next && row->parent)
		row = rows_at(calls->rows, row->parent);
	return row->next;
}

static inline uint32_t previous_row(const struct calls_pane *calls, uint32_t id, bool folded)
{
	const struct row *row = rows_at(calls->rows, id);

	if (id && rows_at(calls->rows, row->parent)->first == id)
		return row->parent;
	for (id = row->previous;; id = rows_at(calls->rows, row->first)->previous) {
		row = rows_at(calls->rows, id);
		if (folded ? !row->first : !is_open(calls, row))
			return id;
	}
}

static uint32_t step(struct list *list, uint32_t id, bool back)
{
	const struct calls_pane *calls = container_of(list, struct calls_pane, list);

	return back ? previous_row(calls, id, false) : next_row(calls, id, false);
}

static bool jump(struct calls_pane *calls, uint32_t id, const char *otherwise)
{
	if (!id) {
		calls->pane.browser->message = otherwise;
		return false;
	}
	for (uint32_t up = id; (up = rows_at(calls->rows, up)->parent);)
		set_open(calls, rows_at(calls->rows, up), true);
	calls->before_jump = calls->list.cursor;
	list_jump(&calls->list, id, pane_height());
	return true;
}

/* A key ends a long search. */
static bool jump_to_next(struct calls_pane *calls, bool back, const char *otherwise,
			 bool (*wanted)(struct browser *browser, const struct row *row))
{
	uint32_t id = calls->list.cursor;

	for (uint32_t seen = 1; seen <= calls->rows->count; seen++) {
		id = back ? previous_row(calls, id, true) : next_row(calls, id, true);
		if (id && wanted(calls->pane.browser, rows_at(calls->rows, id)))
			return jump(calls, id, NULL);
		if (seen % ROWS_PER_KEY_CHECK == 0 && screen_key_waits())
			return jump(calls, 0, "The search was interrupted");
	}
	return jump(calls, 0, otherwise);
}

static bool has_failed(struct browser *browser UNUSED, const struct row *row)
{
	return row->failed;
}

/* The slowest of a row's children, among those that rank after `limit` if that is not 0. */
static uint32_t slowest_child(const struct rows *rows, uint32_t parent, uint32_t limit)
{
	uint64_t most = 0, below = limit ? rows_at(rows, limit)->duration : UINT64_MAX;
	uint32_t slowest = 0;

	for (uint32_t id = rows_at(rows, parent)->first; id; id = rows_at(rows, id)->next) {
		uint64_t duration = rows_at(rows, id)->duration;

		if (duration > most && (duration < below || (duration == below && id > limit))) {
			most = duration;
			slowest = id;
		}
	}
	return slowest;
}

static void jump_to_slowest(struct calls_pane *calls)
{
	uint32_t limit = calls->list.cursor == calls->slowest ? calls->slowest : 0;

	calls->slowest = slowest_child(calls->rows, 0, limit);
	jump(calls, calls->slowest, "No more calls have a duration");
}

static uint32_t cause_of(const struct rows *rows, const struct row *row)
{
	while (row->parent && !(row->kind == ROW_CALL && row->link))
		row = rows_at(rows, row->parent);
	return row->link;
}

static void set_subtree_open(struct calls_pane *calls, uint32_t top, bool open)
{
	uint32_t level = rows_at(calls->rows, top)->level, id = top;

	do
		set_open(calls, rows_at(calls->rows, id), open);
	while ((id = next_row(calls, id, true)) && rows_at(calls->rows, id)->level > level);
}

static void set_all_open(struct calls_pane *calls, bool open)
{
	calls->all_open = open;
	calls->generation++;
	while (!open && selection(calls)->parent)
		calls->list.cursor = selection(calls)->parent;
}

static void fold_key(struct calls_pane *calls, int key)
{
	struct row *row = selection(calls);
	bool open = is_open(calls, row);

	if (key == INPUT_ENTER || key == '+')
		set_open(calls, row, !open);
	else if (key == 'e')
		set_subtree_open(calls, calls->list.cursor, !open);
	else if (key == 'E' || key == 'C')
		set_all_open(calls, key == 'E');
	else if (key == INPUT_RIGHT && open)
		list_key(&calls->list, INPUT_DOWN, pane_height());
	else if (key == INPUT_RIGHT || (key == INPUT_LEFT && open))
		set_open(calls, row, !open);
	else if (key == INPUT_LEFT && row->parent)
		list_jump(&calls->list, row->parent, pane_height());
}

static void calls_key(struct pane *pane, int key)
{
	struct calls_pane *calls = calls_of(pane);
	const struct row *row = selection(calls);

	if (!calls->list.cursor || list_key(&calls->list, key, pane_height()))
		return;
	if (key == 'x' || key == 'X')
		jump_to_next(calls, key == 'X', "No call failed; --args records results",
			     has_failed);
	else if (key == 's')
		jump_to_slowest(calls);
	else if (key == 'S')
		jump(calls, slowest_child(calls->rows, calls->list.cursor, 0),
		     "Nothing beneath this took any time");
	else if (key == 'c')
		jump(calls, cause_of(calls->rows, row),
		     "This is no part of handed-off work; --async records that");
	else if (key == 'w')
		jump(calls, row->kind == ROW_HANDOFF ? row->link : 0,
		     "Select a hand-off (->) whose work ran");
	else if (key == '\'')
		jump(calls, calls->before_jump, "There has been no jump");
	else if (key == 'i')
		row_add_details(&pane->browser->sheet.text, pane->browser, row);
	else
		fold_key(calls, key);
}

/* The tree shifts left as far as it takes to leave the selected row two thirds of the room. */
static void shift_into_sight(struct calls_pane *calls, int x)
{
	uint32_t level = selection(calls)->level;
	uint32_t room = MAX(screen_columns() - x, 0) / 3 / INDENT;

	if (level > calls->origin + room)
		calls->origin = level - room;
	else if (level < calls->origin + room / 2)
		calls->origin = level - MIN(level - 1, room / 2);
}

static void draw_row(struct calls_pane *calls, uint32_t id, int y)
{
	const struct row *row = rows_at(calls->rows, id);
	uint32_t style = id == calls->list.cursor ? STYLE_REVERSE : STYLE_PLAIN;
	int x;

	screen_fill(y, 0, screen_columns(), style);
	x = row_draw_figures(calls->pane.browser, row, y, style);
	if (row->level < calls->origin)
		screen_printf(y, x - 1, style | STYLE_DIM, "<");
	else
		x += INDENT * (int)MIN(row->level - calls->origin, (uint32_t)screen_columns());
	x = screen_printf(y, x, style, "%c ", !row->first ? ' ' : is_open(calls, row) ? '-' : '+');
	row_draw_name(calls->pane.browser, row, y, x, style);
}

static void calls_draw(struct pane *pane)
{
	struct calls_pane *calls = calls_of(pane);
	uint32_t id = list_top(&calls->list, pane_height());
	int x = row_draw_heading(pane->browser);
	struct buffer summary = { 0 };

	if (!id)
		return;
	shift_into_sight(calls, x);
	for (int line = 0; id && line < pane_height(); line++, id = next_row(calls, id, false))
		draw_row(calls, id, BODY_ROW + line);
	row_add_summary(&summary, pane->browser, selection(calls));
	screen_put(pane_detail_row(), 1, screen_columns(), STYLE_BOLD, buffer_string(&summary));
	buffer_free(&summary);
}

static bool calls_find(struct pane *pane, bool back)
{
	return jump_to_next(calls_of(pane), back, NULL, row_matches);
}

static const char *calls_selected(struct pane *pane)
{
	const struct calls_pane *calls = calls_of(pane);
	uint32_t func = selection(calls)->func;

	return func ? catalog_label(calls->rows->catalog, func) : NULL;
}

static bool calls_select(struct pane *pane, const char *label)
{
	const struct rows *rows = calls_of(pane)->rows;
	uint32_t slowest = 0;

	for (size_t func = 1; func < rows->slowest.count; func++) {
		uint32_t id = rows->slowest.items[func];

		if (id && !strcmp(catalog_label(rows->catalog, func), label) &&
		    rows_at(rows, id)->duration >= rows_at(rows, slowest)->duration)
			slowest = id;
	}
	return jump(calls_of(pane), slowest, "No call of this was recorded");
}

static void calls_destroy(struct pane *pane)
{
	free(calls_of(pane));
}

struct pane *calls_pane_new(struct browser *browser)
{
	static const struct pane_ops ops = {
		.name = "Calls",
		.hint = "Enter: fold  /: search  x: error  s: slowest  c: cause",
		.help = "  Enter, +      open or close a call; so do Right and Left\n"
			"  e, E, C       open or close all beneath it; open all; close all\n"
			"  x X           the next call that failed, the previous\n"
			"  s, S          the slowest call, then the next slowest; the slowest callee\n"
			"  c, w          the cause of this work; the work of this hand-off\n"
			"  '             back to where the last jump began\n"
			"  i             the call's values and stack in full\n",
		.draw = calls_draw,
		.key = calls_key,
		.find = calls_find,
		.selected = calls_selected,
		.select = calls_select,
		.destroy = calls_destroy,
	};
	struct calls_pane *calls = xmalloc(sizeof(*calls));

	*calls = (struct calls_pane){
		.pane = { &ops, browser },
		.list = { .cursor = rows_at(browser->rows, 0)->first, .step = step },
		.rows = browser->rows,
		.generation = 1,
		.origin = 1,
	};
	/* A call that is alone on its level leaves nothing to choose. */
	for (struct row *row = selection(calls); row->first && !row->next;
	     row = rows_at(calls->rows, row->first))
		set_open(calls, row, true);
	return &calls->pane;
}
