/* SPDX-License-Identifier: GPL-2.0 */
/* The colours of a flame graph's frames. */
#ifndef VIEWS_PALETTE_H
#define VIEWS_PALETTE_H

#include <stdint.h>

enum shade {
	SHADE_KERNEL,
	SHADE_MODULE,
	SHADE_CALLER,
	SHADE_GROUP,
	SHADE_INTERRUPT,
	SHADES
};

/* 0xRRGGBB, light enough for dark text. It depends on nothing else, so it is the same everywhere. */
uint32_t palette_color(enum shade shade, const char *name);

/* The middle of the shade's range, for a legend. */
uint32_t palette_sample(enum shade shade);

#endif
