// SPDX-License-Identifier: GPL-2.0
/* The browser's table of functions, and the callers and callees of one of them. */
#include "model/functions.h"

#include "base/alloc.h"
#include "views/tui/list.h"
#include "views/tui/pane.h"

enum order {
	BY_CHILDREN,
	BY_SELF,
	BY_CALLS,
	ORDERS
};

enum relation {
	CALLER,
	ITSELF,
	CALLEE
};

struct entry {
	uint64_t weights[ORDERS]; /* of a caller or callee: what passes between the two */
	uint32_t function;
	uint8_t relation;
	bool related;
};

struct table {
	ARRAY(struct entry) entries;
	struct list list;
};

struct functions_pane {
	struct pane pane;
	const struct merged_tree *tree;
	struct functions functions;
	struct table all;
	struct table relatives; /* empty unless it is shown */
	enum order order;
};

static struct functions_pane *functions_of(struct pane *pane)
{
	return container_of(pane, struct functions_pane, pane);
}

static struct table *shown_table(struct functions_pane *view)
{
	return view->relatives.entries.count ? &view->relatives : &view->all;
}

static const struct entry *selection(struct functions_pane *view)
{
	const struct table *table = shown_table(view);

	return table->list.cursor ? &table->entries.items[table->list.cursor - 1] : NULL;
}

static uint32_t node_of(const struct functions_pane *view, uint32_t function)
{
	return view->functions.list.items[function].node;
}

static struct entry entry_of(const struct functions_pane *view, uint32_t index)
{
	const struct function *function = &view->functions.list.items[index];

	return (struct entry){ { function->total, function->self, function->calls },
			       index,
			       ITSELF };
}

static int compare_entries(const void *left, const void *right, void *context)
{
	const struct entry *a = left, *b = right;
	enum order order = *(enum order *)context;

	if (a->relation != b->relation)
		return a->relation - b->relation;
	if (a->weights[order] != b->weights[order])
		return a->weights[order] > b->weights[order] ? -1 : 1;
	return a->function < b->function ? -1 : a->function > b->function;
}

static void sort_table(struct table *table, enum order order)
{
	if (table->entries.count)
		qsort_r(table->entries.items, table->entries.count, sizeof(struct entry),
			compare_entries, &order);
	table->list =
		(struct list){ .cursor = !!table->entries.count, .count = table->entries.count };
}

/* A stack counts once for a pair of caller and callee, however often the pair is in it. */
static bool repeats_pair(const struct functions_pane *view, uint32_t id)
{
	const struct merged_node *nodes = view->tree->nodes.items;
	const struct node_use *uses = view->functions.uses;
	uint32_t callee = uses[id].function, caller = uses[nodes[id].parent].function;

	while (!uses[id].outermost || uses[id].function != callee) {
		id = nodes[id].parent;
		if (uses[id].function == callee && uses[nodes[id].parent].function == caller)
			return true;
	}
	return false;
}

static void add_node(const struct functions_pane *view, struct entry *entry, uint32_t id)
{
	const struct merged_node *node = &view->tree->nodes.items[id];

	entry->weights[BY_CHILDREN] += repeats_pair(view, id) ? 0 : node->total;
	entry->weights[BY_SELF] += node->self;
	entry->weights[BY_CALLS] += node->calls;
	entry->related = true;
}

static void add_relatives(struct functions_pane *view, uint32_t function, enum relation relation)
{
	struct entry *sums = xcalloc(view->functions.list.count, sizeof(*sums));
	const struct node_use *uses = view->functions.uses;

	for (uint32_t id = 1; id < view->tree->nodes.count; id++) {
		uint32_t caller = uses[view->tree->nodes.items[id].parent].function;
		uint32_t callee = uses[id].function;

		if ((relation == CALLER ? callee : caller) == function)
			add_node(view, &sums[relation == CALLER ? caller : callee], id);
	}
	for (uint32_t other = 1; other < view->functions.list.count; other++) {
		sums[other].function = other;
		sums[other].relation = relation;
		if (sums[other].related)
			array_push(&view->relatives.entries, sums[other]);
	}
	free(sums);
}

static void show_relatives(struct functions_pane *view, uint32_t function)
{
	struct table *table = &view->relatives;

	table->entries.count = 0;
	add_relatives(view, function, CALLER);
	add_relatives(view, function, CALLEE);
	array_push(&table->entries, entry_of(view, function));
	sort_table(table, view->order);
	while (selection(view)->relation != ITSELF)
		table->list.cursor++;
	table->list.line = pane_height() / 2;
}

static bool matches(struct functions_pane *view, const struct entry *entry)
{
	return search_matches_func(view->pane.browser, view->tree->catalog,
				   view->tree->nodes.items[node_of(view, entry->function)].name);
}

static void draw_entry(struct functions_pane *view, uint32_t row, int y)
{
	static const char *const relations[] = { "  called by ", "", "  calls " };
	const struct entry *entry = &shown_table(view)->entries.items[row - 1];
	uint32_t style = row == shown_table(view)->list.cursor ? STYLE_REVERSE : STYLE_PLAIN;
	uint64_t whole = view->tree->nodes.items->total;
	const uint64_t *weights = entry->weights;
	int x;

	screen_fill(y, 0, screen_columns(), style);
	x = screen_printf(y, 0, style, "%9s %8s %11s %11s  %s",
			  amount_share(weights[BY_CHILDREN], whole).text,
			  amount_share(weights[BY_SELF], whole).text,
			  weights[BY_CALLS] ? format_count(weights[BY_CALLS]).text : "-",
			  amount_brief(&view->pane.browser->measure, weights[BY_CHILDREN]).text,
			  relations[entry->relation]);
	screen_put_label(y, x, screen_columns(), style | (matches(view, entry) ? STYLE_MATCH : 0),
			 merged_tree_label(view->tree, node_of(view, entry->function)));
}

static void draw_detail(struct functions_pane *view)
{
	uint32_t node = node_of(view, selection(view)->function);
	char *object = function_object(merged_tree_func(view->tree, node));
	int x = screen_put_label(pane_detail_row(), 1, screen_columns(), STYLE_BOLD,
				 merged_tree_label(view->tree, node));

	screen_printf(pane_detail_row(), x, STYLE_BOLD, "%s%s", *object ? " in " : "", object);
	free(object);
}

static void functions_draw(struct pane *pane)
{
	struct functions_pane *view = functions_of(pane);
	struct table *table = shown_table(view);
	uint32_t row = list_top(&table->list, pane_height());

	screen_printf(HEADING_ROW, 0, STYLE_BOLD, "%9s%c%8s%c%11s%c%11s  FUNCTION", "CHILDREN",
		      view->order == BY_CHILDREN ? '*' : ' ', "SELF",
		      view->order == BY_SELF ? '*' : ' ', view->tree->sampled ? "SAMPLES" : "CALLS",
		      view->order == BY_CALLS ? '*' : ' ', "TOTAL");
	for (int line = 0; row && line < pane_height(); row = list_step(&table->list, row, false))
		draw_entry(view, row, BODY_ROW + line++);
	if (selection(view))
		draw_detail(view);
}

static void functions_key(struct pane *pane, int key)
{
	struct functions_pane *view = functions_of(pane);

	if (!selection(view) || list_key(&shown_table(view)->list, key, pane_height()))
		return;
	if (key == INPUT_ENTER || key == INPUT_RIGHT) {
		show_relatives(view, selection(view)->function);
	} else if (key == INPUT_BACK || key == INPUT_LEFT) {
		view->relatives.entries.count = 0;
	} else if (key == 'o') {
		view->order = (view->order + 1) % ORDERS;
		sort_table(&view->all, view->order);
		sort_table(&view->relatives, view->order);
	}
}

static bool functions_find(struct pane *pane, bool back)
{
	struct functions_pane *view = functions_of(pane);
	struct table *table = shown_table(view);
	uint32_t row = table->list.cursor;

	for (uint32_t seen = 0; seen <= table->list.count; seen++) {
		row = list_step(&table->list, row, back);
		if (row && matches(view, &table->entries.items[row - 1])) {
			list_jump(&table->list, row, pane_height());
			return true;
		}
	}
	return false;
}

static const char *functions_selected(struct pane *pane)
{
	struct functions_pane *view = functions_of(pane);
	const struct entry *entry = selection(view);

	return entry ? merged_tree_label(view->tree, node_of(view, entry->function)) : NULL;
}

static bool functions_select(struct pane *pane, const char *label)
{
	struct functions_pane *view = functions_of(pane);

	for (size_t i = 0; i < view->all.entries.count; i++) {
		uint32_t function = view->all.entries.items[i].function;

		if (!strcmp(merged_tree_label(view->tree, node_of(view, function)), label)) {
			list_jump(&view->all.list, i + 1, pane_height());
			show_relatives(view, function);
			return true;
		}
	}
	pane->browser->message = "This is no function";
	return false;
}

static void functions_destroy(struct pane *pane)
{
	struct functions_pane *view = functions_of(pane);

	functions_free(&view->functions);
	array_free(&view->all.entries);
	array_free(&view->relatives.entries);
	free(view);
}

struct pane *functions_pane_new(struct browser *browser)
{
	static const struct pane_ops ops = {
		.name = "Functions",
		.hint = "Enter: callers and callees  Esc: back  o: order  /: search",
		.help = "  Enter, Esc    the function's callers and callees; back to the table\n"
			"  o             order by children, self or number\n"
			"  s             the function's slowest call\n",
		.draw = functions_draw,
		.key = functions_key,
		.find = functions_find,
		.selected = functions_selected,
		.select = functions_select,
		.destroy = functions_destroy,
	};
	struct functions_pane *view = xmalloc(sizeof(*view));

	*view = (struct functions_pane){ { &ops, browser }, browser->tree };
	functions_init(&view->functions, view->tree, false);
	for (uint32_t i = 1; i < view->functions.list.count; i++)
		if (view->tree->nodes.items[node_of(view, i)].kind < FRAME_GROUP)
			array_push(&view->all.entries, entry_of(view, i));
	sort_table(&view->all, view->order);
	return &view->pane;
}
