// SPDX-License-Identifier: GPL-2.0
/* The colours of a flame graph's frames. */
#include "views/palette.h"

#include <string.h>

#include "base/map.h"

/* A name picks a point between the two ends, and how far towards white to go from there. */
static const struct range {
	uint32_t from;
	uint32_t to;
} ranges[SHADES] = {
	[SHADE_KERNEL] = { 0xf4713f, 0xfcc53a },    [SHADE_MODULE] = { 0x4fc08d, 0xa6d65b },
	[SHADE_CALLER] = { 0xb7c9e2, 0xcfdfea },    [SHADE_GROUP] = { 0xdcd9d3, 0xdcd9d3 },
	[SHADE_INTERRUPT] = { 0xc9a7eb, 0xc9a7eb },
};

#define MOST_WHITENING 48

static uint32_t mix(uint32_t from, uint32_t to, uint8_t share)
{
	uint32_t color = 0;

	for (int shift = 0; shift < 24; shift += 8)
		color |= ((from >> shift & 255) * (255 - share) + (to >> shift & 255) * share) / 255
			 << shift;
	return color;
}

uint32_t palette_color(enum shade shade, const char *name)
{
	const struct range *range = &ranges[shade];
	uint64_t hash = hash_bytes(0, name, strlen(name));

	if (range->from == range->to)
		return range->from;
	return mix(mix(range->from, range->to, hash), 0xffffff, (hash >> 8) % MOST_WHITENING);
}

uint32_t palette_sample(enum shade shade)
{
	return mix(ranges[shade].from, ranges[shade].to, 128);
}
