// SPDX-License-Identifier: GPL-2.0
/* The browser's flame graph. It grows downwards, so that its root is always at the top. */
#include "base/alloc.h"
#include "base/text.h"
#include "views/flame/palette.h"
#include "views/tui/pane.h"

#define MATCH_COLOR 0xff5fff

/* A frame that is at least one column wide. */
struct cell {
	uint64_t offset; /* the weight to its left */
	uint32_t node;
	int depth;
	int x;
	int width;
};

struct flame_pane {
	struct pane pane;
	const struct merged_tree *tree;
	struct painter painter;
	ARRAY(struct cell) cells; /* by depth, and then from the left */
	size_t cursor; /* the selected node's cell */
	uint32_t selected;
	uint32_t zoom;
	int top; /* the depth of the first line */
};

static struct flame_pane *flame_of(struct pane *pane)
{
	return container_of(pane, struct flame_pane, pane);
}

static const struct merged_node *node_at(const struct flame_pane *flame, uint32_t id)
{
	return &flame->tree->nodes.items[id];
}

static int column_of(const struct flame_pane *flame, uint64_t offset)
{
	return (int)((unsigned __int128)offset * screen_columns() /
		     (node_at(flame, flame->zoom)->total ?: 1));
}

static void add_callees(struct flame_pane *flame, struct cell parent)
{
	uint64_t offset = parent.offset;

	for (uint32_t id = node_at(flame, parent.node)->first_child; id;
	     id = node_at(flame, id)->next_sibling) {
		uint64_t total = node_at(flame, id)->total;
		int x = column_of(flame, offset);

		if (column_of(flame, total))
			array_push(&flame->cells,
				   (struct cell){ offset, id, parent.depth + 1, x,
						  column_of(flame, offset + total) - x });
		offset += total;
	}
}

/* False if the selected frame is too narrow to be drawn. */
static bool lay_out(struct flame_pane *flame)
{
	int depth = 0;

	for (uint32_t id = flame->zoom; id; id = node_at(flame, id)->parent)
		depth++;
	flame->cells.count = 0;
	array_slot(&flame->cells, depth)->node = 0;
	for (uint32_t id = flame->zoom, i = depth + 1; i--; id = node_at(flame, id)->parent)
		flame->cells.items[i] = (struct cell){ 0, id, (int)i, 0, screen_columns() };
	for (size_t i = depth; i < flame->cells.count; i++)
		add_callees(flame, flame->cells.items[i]);
	for (flame->cursor = flame->cells.count; flame->cursor--;)
		if (flame->cells.items[flame->cursor].node == flame->selected)
			return true;
	flame->cursor = depth;
	return false;
}

/* Zooms no further than it must. */
static void bring_into_sight(struct flame_pane *flame)
{
	uint64_t total = node_at(flame, flame->selected)->total;
	uint32_t parent;

	if (lay_out(flame))
		return;
	for (flame->zoom = flame->selected; flame->zoom; flame->zoom = parent) {
		parent = node_at(flame, flame->zoom)->parent;
		if (node_at(flame, parent)->total / screen_columns() >= total)
			break;
	}
	lay_out(flame);
}

static bool matches(struct flame_pane *flame, uint32_t id)
{
	return id && search_matches_func(flame->pane.browser, flame->tree->catalog,
					 node_at(flame, id)->name);
}

static void draw_cell(struct flame_pane *flame, const struct cell *cell)
{
	bool match = matches(flame, cell->node);
	uint32_t style =
		STYLE_RGB(match ? MATCH_COLOR : painter_color(&flame->painter, cell->node));
	int y = BODY_ROW + cell->depth - flame->top;
	bool closed = !screen_has_color() && cell->width > 1;

	style |= cell->node == flame->selected ? STYLE_REVERSE : 0;
	screen_fill(y, cell->x, cell->width, style);
	screen_put(y, cell->x, 1, style | (match ? STYLE_MATCH : 0), closed ? "[" : "|");
	screen_put_label(y, cell->x + 1, cell->width - 1 - closed,
			 style | (match ? STYLE_MATCH : 0),
			 merged_tree_label(flame->tree, cell->node));
	screen_put(y, cell->x + cell->width - 1, closed, style, "]");
}

static uint64_t matched_weight(struct flame_pane *flame)
{
	bool *covered = xcalloc(flame->tree->nodes.count, sizeof(*covered));
	uint64_t weight = 0;

	for (uint32_t id = 1; id < flame->tree->nodes.count; id++) {
		covered[id] = covered[node_at(flame, id)->parent] || matches(flame, id);
		weight += covered[id] ? node_at(flame, id)->self : 0;
	}
	free(covered);
	return weight;
}

static void draw_words(struct flame_pane *flame)
{
	const struct merged_node *node = node_at(flame, flame->selected);
	const struct browser *browser = flame->pane.browser;
	uint64_t whole = node_at(flame, 0)->total;
	struct buffer text = { 0 };
	int x;

	buffer_puts(&text, "Full width: ");
	amount_add(&text, &browser->measure, node_at(flame, flame->zoom)->total);
	if (flame->zoom)
		buffer_printf(&text, ", %s of all",
			      amount_share(node_at(flame, flame->zoom)->total, whole).text);
	if (browser->search.text)
		buffer_printf(&text, "; matched: %s",
			      amount_share(matched_weight(flame), whole).text);
	screen_put(HEADING_ROW, 1, screen_columns(), STYLE_BOLD, buffer_string(&text));
	text.length = 0;
	buffer_puts(&text, ": ");
	amount_add(&text, &browser->measure, node->total);
	buffer_printf(&text, ", %s, self %s", amount_share(node->total, whole).text,
		      amount_share(node->self, whole).text);
	x = screen_put_label(pane_detail_row(), 1, screen_columns() - 1 - (int)text.length,
			     STYLE_BOLD, merged_tree_label(flame->tree, flame->selected));
	screen_put(pane_detail_row(), x, screen_columns(), STYLE_BOLD, buffer_string(&text));
	buffer_free(&text);
}

static void flame_draw(struct pane *pane)
{
	struct flame_pane *flame = flame_of(pane);
	int height = pane_height(), depth;

	if (!node_at(flame, 0)->total) {
		screen_printf(BODY_ROW, 1, STYLE_PLAIN,
			      "Nothing has any weight; --weight calls draws the number of calls.");
		return;
	}
	bring_into_sight(flame);
	depth = flame->cells.items[flame->cursor].depth;
	/* Half of the lines are for callees, if there are that many. */
	flame->top = MAX(0, MIN(depth - height / 2, array_last(&flame->cells)->depth + 1 - height));
	for (size_t i = 0; i < flame->cells.count; i++) {
		const struct cell *cell = &flame->cells.items[i];

		if (cell->depth >= flame->top && cell->depth < flame->top + height)
			draw_cell(flame, cell);
	}
	draw_words(flame);
}

static void select_widest_callee(struct flame_pane *flame)
{
	const struct cell *widest = NULL;

	for (size_t i = flame->cursor + 1; i < flame->cells.count; i++) {
		const struct cell *cell = &flame->cells.items[i];
		const struct merged_node *node = node_at(flame, cell->node);

		if (node->parent == flame->selected &&
		    (!widest || node->total > node_at(flame, widest->node)->total))
			widest = cell;
	}
	if (widest) {
		flame->selected = widest->node;
		flame->cursor = widest - flame->cells.items;
	}
}

static void move_vertically(struct flame_pane *flame, int levels)
{
	for (; levels > 0; levels--)
		select_widest_callee(flame);
	for (; levels < 0; levels++)
		flame->selected = node_at(flame, flame->selected)->parent;
}

static void move_sideways(struct flame_pane *flame, size_t to)
{
	if (to < flame->cells.count &&
	    flame->cells.items[to].depth == flame->cells.items[flame->cursor].depth)
		flame->selected = flame->cells.items[to].node;
}

static void flame_key(struct pane *pane, int key)
{
	struct flame_pane *flame = flame_of(pane);
	int height = pane_height();

	bring_into_sight(flame);
	if (key == INPUT_UP || key == INPUT_DOWN)
		move_vertically(flame, key == INPUT_UP ? -1 : 1);
	else if (key == INPUT_PAGE_UP || key == INPUT_PAGE_DOWN)
		move_vertically(flame, key == INPUT_PAGE_UP ? -height : height);
	else if (key == INPUT_HALF_UP || key == INPUT_HALF_DOWN)
		move_vertically(flame, (key == INPUT_HALF_UP ? -height : height) / 2);
	else if (key == INPUT_END)
		move_vertically(flame, array_last(&flame->cells)->depth);
	else if (key == INPUT_HOME)
		flame->selected = flame->zoom = 0;
	else if (key == INPUT_LEFT || key == INPUT_RIGHT)
		move_sideways(flame, key == INPUT_LEFT ? flame->cursor - 1 : flame->cursor + 1);
	else if (key == INPUT_ENTER || key == '+')
		flame->zoom = flame->selected;
	else if (key == INPUT_BACK || key == '-')
		flame->selected = flame->zoom = node_at(flame, flame->zoom)->parent;
}

/* Matches are in the order in which they first occurred. */
static bool flame_find(struct pane *pane, bool back)
{
	struct flame_pane *flame = flame_of(pane);
	uint32_t id = flame->selected, last = flame->tree->nodes.count - 1;

	do {
		id = back ? (id ? id - 1 : last) : id < last ? id + 1 : 0;
		if (node_at(flame, id)->total && matches(flame, id)) {
			flame->selected = id;
			return true;
		}
	} while (id != flame->selected);
	return false;
}

static const char *flame_selected(struct pane *pane)
{
	struct flame_pane *flame = flame_of(pane);

	return flame->selected ? merged_tree_label(flame->tree, flame->selected) : NULL;
}

static void flame_destroy(struct pane *pane)
{
	struct flame_pane *flame = flame_of(pane);

	painter_free(&flame->painter);
	array_free(&flame->cells);
	free(flame);
}

struct pane *flame_pane_new(struct browser *browser)
{
	static const struct pane_ops ops = {
		.name = "Flame graph",
		.hint = "arrows: move  Enter: zoom in  Esc: zoom out  /: search",
		.help = "  arrows        the caller, the widest callee, the neighbours\n"
			"  Enter, Esc    zoom to the frame; zoom out by one; g zooms out fully\n"
			"  s             the function's slowest call\n",
		.draw = flame_draw,
		.key = flame_key,
		.find = flame_find,
		.selected = flame_selected,
		.destroy = flame_destroy,
	};
	struct flame_pane *flame = xmalloc(sizeof(*flame));

	*flame = (struct flame_pane){ { &ops, browser }, browser->tree };
	painter_init(&flame->painter, browser->tree, NULL, false);
	return &flame->pane;
}
