/* SPDX-License-Identifier: GPL-2.0 */
/* Folded stacks: one line for each path, with its weight. */
#ifndef VIEWS_EXPORT_FOLDED_H
#define VIEWS_EXPORT_FOLDED_H

#include "base/output.h"
#include "model/merged_tree.h"

/* `annotated` has a bit for each enum space whose frames get a suffix such as "_[k]". */
void folded_print(const struct merged_tree *tree, unsigned int annotated, struct output *output);

#endif
