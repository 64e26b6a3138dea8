/* SPDX-License-Identifier: GPL-2.0 */
/* Pairs the items of two sequences, in order, so that as much as possible corresponds. */
#ifndef VIEWS_DIFF_ALIGN_H
#define VIEWS_DIFF_ALIGN_H

#include <stdint.h>

#include "base/array.h"

typedef ARRAY(struct pair { size_t index[2]; }) pair_array;

/* What it is worth to pair these two items; 0 if they cannot be paired. At most 1000. */
typedef uint32_t pair_worth(const void *context, size_t first, size_t second);

/* Appends the pairs. The choice is the best one unless the sequences have thousands of items. */
void align(const size_t counts[2], pair_worth *worth, const void *context, pair_array *pairs);

#endif
