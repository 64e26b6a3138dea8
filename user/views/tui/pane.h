/* SPDX-License-Identifier: GPL-2.0 */
/* What the browser's panes share: the data, the search, and their operations. */
#ifndef VIEWS_TUI_PANE_H
#define VIEWS_TUI_PANE_H

#include "views/amount.h"
#include "views/tui/rows.h"
#include "views/tui/sheet.h"

/* From the top: the tabs, a pane's heading and body, its line on the selection, and the status. */
#define HEADING_ROW 1
#define BODY_ROW 2

static inline int pane_height(void)
{
	return MAX(1, screen_rows() - BODY_ROW - 2);
}

static inline int pane_detail_row(void)
{
	return BODY_ROW + pane_height();
}

struct search {
	char *text; /* or NULL */
	bool any_case;
	uint64_t pairs; /* see text_pairs() */
	ARRAY(uint8_t)
	labels[2]; /* by function of the rows and of the merged tree: 1 + the answer */
};

struct browser {
	const struct rows *rows;
	const struct merged_tree *tree;
	struct measure measure;
	struct search search;
	struct sheet sheet;
	const char *message; /* shown until the next key; or NULL */
};

struct pane {
	const struct pane_ops *ops;
	struct browser *browser;
};

struct pane_ops {
	const char *name;
	const char *hint; /* its main keys, for the status line */
	const char *help;
	void (*draw)(struct pane *pane);
	void (*key)(struct pane *pane, int key);
	/* Goes to the next match of the search, round the end if need be. False if there is none. */
	bool (*find)(struct pane *pane, bool back);
	/* The label of the selected function, or NULL. */
	const char *(*selected)(struct pane *pane);
	/* Optional: shows the function that has this label. False if there is none. */
	bool (*select)(struct pane *pane, const char *label);
	void (*destroy)(struct pane *pane);
};

struct pane *calls_pane_new(struct browser *browser);
struct pane *flame_pane_new(struct browser *browser);
struct pane *functions_pane_new(struct browser *browser);

/* NULL ends the search. Case matters only if the text has a capital. */
void search_set(struct search *search, const char *text);
bool search_matches(const struct search *search, const char *text);
bool search_matches_func(struct browser *browser, const struct catalog *catalog, uint32_t func);

#endif
