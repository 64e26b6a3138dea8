/* SPDX-License-Identifier: GPL-2.0 */
/* Makes the caption of a merged tree's views: its source, its unit, its filters and its losses. */
#ifndef VIEWS_CAPTION_H
#define VIEWS_CAPTION_H

#include "views/amount.h"

struct note {
	char *text; /* safe for a terminal */
	bool warning;
};

struct caption {
	const char *title;
	ARRAY(struct note) notes;
};

/* The merged tree must be finished. `word` is what the view calls a weight: "Width". */
void caption_init(struct caption *caption, const struct merged_tree *tree,
		  const struct measure *measure, const char *word);
void caption_free(struct caption *caption);

#endif
