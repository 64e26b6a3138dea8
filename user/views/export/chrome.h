/* SPDX-License-Identifier: GPL-2.0 */
/* Exports trace-event JSON, which Perfetto, speedscope and chrome://tracing read. */
#ifndef VIEWS_EXPORT_CHROME_H
#define VIEWS_EXPORT_CHROME_H

#include "base/output.h"
#include "model/merged_tree.h"

/* Start with { .output = ... }. */
struct chrome {
	struct output *output;
	uint64_t events;
	uint32_t inputs;
};

/*
 * For one input. Each call becomes a slice on its thread's track. Samples have no duration, so they
 * are added to `samples` instead, for chrome_finish() to lay out.
 */
struct sink *chrome_sink_new(struct chrome *chrome, struct merged_tree *samples);

/* The merged tree must be finished. */
void chrome_finish(struct chrome *chrome, const struct merged_tree *samples);

#endif
