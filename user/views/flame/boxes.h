/* SPDX-License-Identifier: GPL-2.0 */
/* A flame graph's boxes as SVG elements. */
#ifndef VIEWS_FLAME_BOXES_H
#define VIEWS_FLAME_BOXES_H

#include "views/amount.h"
#include "views/flame/flame.h"
#include "views/flame/layout.h"

/* The area that the boxes fill, in pixels. */
struct plot {
	uint32_t left;
	uint32_t width;
	uint64_t top;
	uint32_t row;
	uint32_t font_size;
	const char *font;
	bool inverted;
	bool fluid; /* the script may widen it to the window */
};

/* Prints the element "frames". */
void flame_print_boxes(const struct flame_layout *layout, const struct plot *plot,
		       struct painter *painter, const struct measure *measure,
		       struct output *output);

#endif
