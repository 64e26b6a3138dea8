/* SPDX-License-Identifier: GPL-2.0 */
/* Matches functions against the patterns of a view's options. */
#ifndef VIEWS_PATTERN_H
#define VIEWS_PATTERN_H

#include "base/array.h"
#include "model/catalog.h"

/* Each is a name, a glob, MODULE:NAME or sys:NAME. */
typedef ARRAY(const char *) pattern_array;

bool patterns_match(const pattern_array *patterns, const struct catalog *catalog, uint32_t func);

#endif
