/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Turns the call graph lines of `perf script` into frames, parsing each function once.
 *
 * Addresses and offsets make ten times as many different lines as functions, too many for the CPU's
 * caches, so lines are remembered without them.
 */
#ifndef IMPORT_PERF_STACK_H
#define IMPORT_PERF_STACK_H

#include "import/perf_line.h"
#include "import/text/parse_cache.h"

/* Start with { .reading = ... }. */
struct perf_stack {
	struct reading *reading;
	struct parse_cache cache;
	struct cache_entry *latest; /* of the sample's latest frame; NULL before its first */
	struct buffer key;
};

/* Adds the frames of a line for which perf_is_frame() holds to the reading's. */
void perf_stack_add(struct perf_stack *stack, struct span line);

/* Reads on while the lines are those of frames met before. Returns whether there were any. */
bool perf_stack_follow(struct perf_stack *stack);

void perf_stack_free(struct perf_stack *stack);

#endif
