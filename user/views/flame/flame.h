/* SPDX-License-Identifier: GPL-2.0 */
/* A merged tree as a flame graph, in one self-contained SVG. */
#ifndef VIEWS_FLAME_FLAME_H
#define VIEWS_FLAME_FLAME_H

#include "base/output.h"
#include "model/merged_tree.h"
#include "views/flame/palette.h"

struct minwidth {
	double value;
	bool given;
	bool percent; /* else pixels */
};

/* A zeroed one is the default. The page heeds those that do not measure an SVG. */
struct flame_options {
	const char *title;
	const char *subtitle;
	const char *countname;
	const char *font;
	const struct palette *palette;
	uint32_t width; /* these three in pixels */
	uint32_t row;
	uint32_t font_size;
	struct minwidth minwidth;
	bool inverted;
	bool reverse;
	bool negate;
};

/* The merged tree must be finished, and reversed if that is wanted, and must have some weight. */
void flame_print(const struct merged_tree *tree, const struct flame_options *options,
		 struct output *output);

#endif
