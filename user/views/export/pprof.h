/* SPDX-License-Identifier: GPL-2.0 */
/* pprof's format: a protocol buffer, compressed with gzip. */
#ifndef VIEWS_EXPORT_PPROF_H
#define VIEWS_EXPORT_PPROF_H

#include "base/output.h"
#include "model/merged_tree.h"

/* Returns 0, or -1 after reporting that the weights do not fit. */
int pprof_print(const struct merged_tree *tree, struct output *output);

#endif
