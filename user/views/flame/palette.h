/* SPDX-License-Identifier: GPL-2.0 */
/* The colours of frames, as 0xRRGGBB. All are light enough for dark text. */
#ifndef VIEWS_FLAME_PALETTE_H
#define VIEWS_FLAME_PALETTE_H

#include "model/merged_tree.h"

enum shade {
	SHADE_USER,
	SHADE_JIT,
	SHADE_KERNEL,
	SHADE_MODULE,
	SHADE_CALLER,
	SHADE_WAKER,
	SHADE_INTERRUPT,
	SHADE_HANDOFF,
	SHADES
};

struct palette;

/* The list ends with NULL. palette_named() takes only these. */
const char *const *palette_names(void);
const struct palette *palette_named(const char *name);

/* Colours the nodes of one finished merged tree, and keeps what the legend needs. */
struct painter {
	const struct merged_tree *tree;
	const struct palette *palette;
	bool negate;
	bool used[SHADES];
	bool *waking; /* by node: it lies beyond a "--" frame */
	uint32_t *hashes; /* by name */
};

/* With no `palette`, it follows the kind of profile. With `negate`, growth is blue. */
void painter_init(struct painter *painter, const struct merged_tree *tree,
		  const struct palette *palette, bool negate);
void painter_free(struct painter *painter);

/* It follows from the palette and the function alone, but in a differential from the change. */
uint32_t painter_color(struct painter *painter, uint32_t node);

/* In a differential, the colour of a weight's change. */
uint32_t painter_change_color(const struct painter *painter, uint64_t before, uint64_t after);

#define NEUTRAL_COLOR 0xe4e2dd

struct swatch {
	uint32_t color;
	const char *meaning;
};

/* Explains the colours given out so far, and returns how many swatches that takes. */
size_t painter_legend(const struct painter *painter, struct swatch legend[SHADES]);

#endif
