/* SPDX-License-Identifier: GPL-2.0 */
/* Folded stacks: one line for each path, with its weight. */
#ifndef VIEWS_FOLDED_H
#define VIEWS_FOLDED_H

#include "base/output.h"
#include "model/profile.h"

void folded_print(const struct profile *profile, struct output *output);

#endif
