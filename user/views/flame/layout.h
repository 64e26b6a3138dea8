/* SPDX-License-Identifier: GPL-2.0 */
/* Computes the position and width of each box of a flame graph. */
#ifndef VIEWS_FLAME_LAYOUT_H
#define VIEWS_FLAME_LAYOUT_H

#include "model/merged_tree.h"

enum box_kind {
	BOX_FRAME,
	BOX_NARROW, /* stands for neighbours that are too narrow to draw; its node is their parent */
	BOX_GONE, /* a frame that only the baseline has */
	BOX_TO_GONE, /* on the way to such frames, and as wide as they are */
};

struct box {
	double x; /* in units of weight */
	uint64_t
		gap; /* the weight between it and the previous box on its parent, or that one's edge */
	uint64_t weight;
	uint32_t node;
	uint32_t depth;
	uint32_t merged; /* how many frames a narrow box stands for */
	enum box_kind kind;
};

/* Each box comes before those that stand on it, and after all that is to its left. */
struct flame_layout {
	ARRAY(struct box) boxes;
	double full_weight; /* the weight that fills the picture's width */
	uint32_t rows;
	bool pruned;
};

/*
 * Leaves out frames below the share `narrowest` of the full weight. What a differential has lost
 * stands to the right, on a root of its own, so that the other widths stay true.
 */
void flame_layout_init(struct flame_layout *layout, const struct merged_tree *tree,
		       double narrowest);
void flame_layout_free(struct flame_layout *layout);

#endif
