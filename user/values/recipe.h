/* SPDX-License-Identifier: GPL-2.0 */
/* The rest of struct recipe's functions, which capture/values.h does not need to show. */
#ifndef VALUES_RECIPE_H
#define VALUES_RECIPE_H

#include "capture/values.h"

/* Entries, each a letter and a string. */
void recipe_pack(const struct recipe *recipe, struct buffer *packed);

/* The condition points into @packed. False if that is no recipe; release it either way. */
bool recipe_unpack(struct recipe *recipe, const char *packed, size_t size);

#endif
