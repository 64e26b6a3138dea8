// SPDX-License-Identifier: GPL-2.0
/* Browses one input on a terminal: the tabs, the status line, and the keys of all panes. */
#include "views/tui/browser.h"

#include "base/alloc.h"
#include "base/text.h"
#include "views/caption.h"
#include "views/tui/pane.h"

#define FACT_SEPARATOR " · "

enum tab {
	TAB_CALLS,
	TAB_FLAME,
	TAB_FUNCTIONS,
	TABS
};

struct tabs {
	struct browser browser;
	const struct browser_options *options;
	struct pane *panes[TABS];
	enum tab shown;
	struct caption caption;
	char *name;
};

struct tee {
	struct sink sink;
	struct sink *first;
	struct sink *second;
};

static int tee_begin(struct sink *sink, const struct run *run, const struct catalog *catalog)
{
	struct tee *tee = container_of(sink, struct tee, sink);

	return tee->first->begin(tee->first, run, catalog) ?:
		       tee->second->begin(tee->second, run, catalog);
}

static int tee_events(struct sink *sink, const struct event *events, size_t count)
{
	struct tee *tee = container_of(sink, struct tee, sink);

	return tee->first->events(tee->first, events, count) ?:
		       tee->second->events(tee->second, events, count);
}

static int tee_end(struct sink *sink)
{
	struct tee *tee = container_of(sink, struct tee, sink);

	return tee->first->end(tee->first) ?: tee->second->end(tee->second);
}

static void tee_destroy(struct sink *sink)
{
	struct tee *tee = container_of(sink, struct tee, sink);

	tee->first->destroy(tee->first);
	tee->second->destroy(tee->second);
	free(tee);
}

struct sink *browser_sink_new(struct rows *rows, struct merged_tree *tree)
{
	struct tee *tee = xmalloc(sizeof(*tee));

	*tee = (struct tee){ { tee_begin, tee_events, NULL, tee_end, tee_destroy },
			     rows_sink_new(rows),
			     merged_tree_sink_new(tree) };
	return &tee->sink;
}

static const char *caveat(const struct tabs *tabs)
{
	for (size_t i = 0; i < tabs->caption.notes.count; i++)
		if (tabs->caption.notes.items[i].warning)
			return " has warnings (=)";
	return *tabs->browser.tree->selection ? " filtered (=)" : "";
}

static void draw_tabs(const struct tabs *tabs)
{
	int x = 0, room;

	screen_fill(0, 0, screen_columns(), STYLE_REVERSE);
	for (enum tab tab = 0; tab < TABS; tab++)
		x = screen_printf(0, x, tab == tabs->shown ? STYLE_BOLD : STYLE_REVERSE,
				  tab == tabs->shown ? "[%d %s]" : " %d %s ", tab + 1,
				  tabs->panes[tab]->ops->name);
	room = screen_columns() - x - 2 - (int)strlen(caveat(tabs));
	x = screen_put_label(0, x + 2, room, STYLE_REVERSE, tabs->name);
	screen_printf(0, x, STYLE_REVERSE | STYLE_BOLD, "%s", caveat(tabs));
}

static void draw(struct tabs *tabs)
{
	struct pane *pane = tabs->panes[tabs->shown];
	struct browser *browser = &tabs->browser;

	screen_erase();
	if (browser->sheet.text.length) {
		sheet_draw(&browser->sheet);
		return;
	}
	draw_tabs(tabs);
	pane->ops->draw(pane);
	if (browser->message)
		screen_printf(screen_rows() - 1, 0, STYLE_REVERSE, " %s ", browser->message);
	else
		screen_printf(screen_rows() - 1, 0, STYLE_DIM, " ?: keys  q: quit  %s",
			      pane->ops->hint);
}

static void show_help(struct tabs *tabs)
{
	struct buffer *text = &tabs->browser.sheet.text;

	buffer_puts(text, "Everywhere\n" SCREEN_KEYS_HELP
			  "  1 2 3, Tab    the calls, the flame graph, the functions\n"
			  "  /, n N        search for text; the next match, the previous\n"
			  "  a             the callers and callees of the selected function\n"
			  "  =             what was recorded, filtered and lost\n"
			  "  q             quit\n");
	for (int i = 0; i < TABS; i++) {
		const struct pane_ops *ops = tabs->panes[(tabs->shown + i) % TABS]->ops;

		buffer_printf(text, "\n%s\n%s", ops->name, ops->help);
	}
}

static void show_facts(struct tabs *tabs)
{
	struct buffer *text = &tabs->browser.sheet.text;

	buffer_printf(text, "%s: %s\n\n", tabs->name, tabs->caption.title);
	for (size_t i = 0; i < tabs->caption.notes.count; i++) {
		const char *note = tabs->caption.notes.items[i].text, *end;

		for (; (end = strstr(note, FACT_SEPARATOR)); note = end + strlen(FACT_SEPARATOR))
			buffer_printf(text, "%.*s\n", (int)(end - note), note);
		buffer_printf(text, "%s\n", note);
	}
	if (*tabs->options->hidden)
		buffer_printf(text, "Hidden: %s\n", tabs->options->hidden);
}

static void find(struct pane *pane, bool back)
{
	struct browser *browser = pane->browser;

	if (!browser->search.text)
		browser->message = "There is no search; / starts one";
	else if (!pane->ops->find(pane, back) && !browser->message)
		browser->message = "Not found";
}

static void start_search(struct pane *pane)
{
	struct buffer typed = { 0 };

	if (screen_prompt("/", &typed)) {
		search_set(&pane->browser->search, typed.length ? buffer_string(&typed) : NULL);
		if (typed.length)
			find(pane, false);
	}
	buffer_free(&typed);
}

static void carry_selection(struct tabs *tabs, enum tab to)
{
	struct pane *from = tabs->panes[tabs->shown];
	const char *label = from->ops->selected(from);

	if (!label)
		tabs->browser.message = "Select a function first";
	else if (tabs->panes[to]->ops->select(tabs->panes[to], label))
		tabs->shown = to;
}

/* False once the user has quit. */
static bool take_key(struct tabs *tabs, int key)
{
	struct pane *pane = tabs->panes[tabs->shown];
	struct browser *browser = &tabs->browser;

	browser->message = NULL;
	if (key == INPUT_HANGUP || (key == 'q' && !browser->sheet.text.length))
		return false;
	if (browser->sheet.text.length)
		sheet_key(&browser->sheet, key);
	else if (key == '?')
		show_help(tabs);
	else if (key == '=')
		show_facts(tabs);
	else if (key >= '1' && key < '1' + TABS)
		tabs->shown = key - '1';
	else if (key == '\t' || key == INPUT_PREVIOUS_TAB)
		tabs->shown = (tabs->shown + (key == '\t' ? 1 : TABS - 1)) % TABS;
	else if (key == '/')
		start_search(pane);
	else if (key == 'n' || key == 'N')
		find(pane, key == 'N');
	else if (key == 'a' || (key == 's' && tabs->shown != TAB_CALLS))
		carry_selection(tabs, key == 'a' ? TAB_FUNCTIONS : TAB_CALLS);
	else
		pane->ops->key(pane, key);
	return true;
}

int browser_run(struct rows *rows, const struct merged_tree *tree,
		const struct browser_options *options)
{
	struct tabs tabs = { { rows, tree, measure_of(tree, NULL) }, options };

	if (tree->sampled)
		rows_from_merged_tree(rows, tree);
	if (screen_open(options->color))
		return -1;
	tabs.name = text_safe(options->name);
	caption_init(&tabs.caption, tree, &tabs.browser.measure, "Weight");
	tabs.panes[TAB_CALLS] = calls_pane_new(&tabs.browser);
	tabs.panes[TAB_FLAME] = flame_pane_new(&tabs.browser);
	tabs.panes[TAB_FUNCTIONS] = functions_pane_new(&tabs.browser);
	do
		draw(&tabs);
	while (take_key(&tabs, screen_key(true)));
	screen_close();
	for (int tab = 0; tab < TABS; tab++)
		tabs.panes[tab]->ops->destroy(tabs.panes[tab]);
	search_set(&tabs.browser.search, NULL);
	buffer_free(&tabs.browser.sheet.text);
	caption_free(&tabs.caption);
	free(tabs.name);
	return 0;
}
