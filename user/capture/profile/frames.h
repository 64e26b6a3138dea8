/* SPDX-License-Identifier: GPL-2.0 */
/* Puts stacks together from parts, innermost first. */
#ifndef CAPTURE_PROFILE_FRAMES_H
#define CAPTURE_PROFILE_FRAMES_H

#include "base/array.h"
#include "model/catalog.h"

/* Start with the catalog. */
struct frames {
	struct catalog *catalog;
	ARRAY(struct frame) all;
	bool cut; /* after the last frame so far; if more follow, a mark says so */
};

void frames_add_mark(struct frames *frames, const char *name);

/* These take 0 for no stack. */
void frames_add_stack(struct frames *frames, uint32_t stack);
void frames_add_foreign(struct frames *frames, const struct catalog *other, uint32_t stack);

/* Turns all so far upside down. */
void frames_reverse(struct frames *frames);

/* The catalog's id of the result, or 0 if it is empty. The next stack can begin. */
uint32_t frames_finish(struct frames *frames);

void frames_release(struct frames *frames);

#endif
