/* SPDX-License-Identifier: GPL-2.0 */
/* The call tree as text, in blocks by task. */
#ifndef VIEWS_TREE_H
#define VIEWS_TREE_H

#include <stdbool.h>

#include "base/output.h"
#include "model/event.h"

struct tree_options {
	/* Flush when idle, show calls that stay open, and thin a flood if output is a terminal. */
	bool live;
};

/* Prints nothing if there are no calls. The caller closes the output after destroying the sink. */
struct sink *tree_sink_new(struct output *output, const struct tree_options *options);

#endif
