/* SPDX-License-Identifier: GPL-2.0 */
/* The call tree as text, in blocks by task. */
#ifndef VIEWS_TREE_CALLS_H
#define VIEWS_TREE_CALLS_H

#include "views/tree/tree.h"

/* It does not filter. For `by_time`, the events must be in order. */
struct sink *calls_sink_new(struct output *output, const struct tree_options *options);

#endif
