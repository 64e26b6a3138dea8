/* SPDX-License-Identifier: GPL-2.0 */
/* The values that the user asked for, as options and as the bytes that standing hooks keep. */
#ifndef VALUES_RECIPE_H
#define VALUES_RECIPE_H

#include <stdbool.h>

#include "base/array.h"
#include "base/buffer.h"

/* What the user asked for. */
struct recipe {
	bool args;
	bool errors; /* results are shown, and the module must know their widths */
	bool graph; /* `args` and `errors` are for every function beneath the targets too */
	string_array at_entry;
	string_array at_return;
	string_array
		keys; /* latency's --by: each is taken at the entry, or at the return if need be */
	const char *condition;
	string_array type_files; /* modules or debug files to take types from */
};

void recipe_release(struct recipe *recipe);

/* Whether there is anything to send. */
bool recipe_given(const struct recipe *recipe);

/* Appends the options, as `hook ls` shows them. */
void recipe_describe(const struct recipe *recipe, struct buffer *text);

/* Entries, each a letter and a string. */
void recipe_pack(const struct recipe *recipe, struct buffer *packed);

/* The condition points into @packed. False if that is no recipe; release it either way. */
bool recipe_unpack(struct recipe *recipe, const char *packed, size_t size);

#endif
