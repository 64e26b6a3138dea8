/* SPDX-License-Identifier: GPL-2.0 */
/* A profile as a flame graph, in one self-contained SVG. */
#ifndef VIEWS_FLAME_H
#define VIEWS_FLAME_H

#include "base/output.h"
#include "model/profile.h"

struct flame_options {
	const char *title; /* NULL for one that follows the weight */
};

/* The profile must be finished, and must have some weight. */
void flame_print(const struct profile *profile, const struct run *run,
		 const struct flame_options *options, struct output *output);

#endif
