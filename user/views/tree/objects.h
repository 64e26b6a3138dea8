/* SPDX-License-Identifier: GPL-2.0 */
/* The path of each tracked object as text, in order of time. */
#ifndef VIEWS_TREE_OBJECTS_H
#define VIEWS_TREE_OBJECTS_H

#include "views/tree/tree.h"

/* For a run that tracks a struct. It does not filter. */
struct sink *objects_sink_new(struct output *output, const struct tree_options *options);

#endif
