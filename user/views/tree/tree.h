/* SPDX-License-Identifier: GPL-2.0 */
/* Calls as text: trees in blocks by task, or the paths of tracked objects. */
#ifndef VIEWS_TREE_TREE_H
#define VIEWS_TREE_TREE_H

#include <stdbool.h>

#include "base/output.h"
#include "views/filter.h"

/* The columns before the function. */
enum tree_field {
	FIELD_TIME, /* of day */
	FIELD_DMESG,
	FIELD_ELAPSED,
	FIELD_CPU,
	FIELD_COMM,
	FIELD_PID,
	FIELD_TID,
	FIELD_DURATION,
	FIELD_SELF,
	FIELD_OFFCPU,
	FIELDS
};

struct tree_fields {
	bool chosen; /* otherwise: duration and tid */
	uint8_t count;
	uint8_t list[FIELDS];
};

/* A zeroed one is the default. It must outlive the sink. */
struct tree_options {
	/* Flush when idle, show calls that stay open, and thin a flood if output is a terminal. */
	bool live;
	bool no_fold;
	bool by_time;
	bool interrupts; /* none is collapsed */
	struct tree_fields fields;
	struct filter_options filter;
};

/* Prints nothing if there are no calls. The caller closes the output after destroying the sink. */
struct sink *tree_sink_new(struct output *output, const struct tree_options *options);

#endif
