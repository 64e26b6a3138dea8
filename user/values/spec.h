/* SPDX-License-Identifier: GPL-2.0 */
/* The value spec: the values that the user asked for. */
#ifndef VALUES_SPEC_H
#define VALUES_SPEC_H

#include <stdbool.h>

#include "base/array.h"
#include "base/buffer.h"

/* What the user asked for. */
struct value_spec {
	bool args;
	bool errors; /* results are shown, and the module must know their widths */
	bool graph; /* `args` and `errors` are for every function beneath the targets too */
	string_array at_entry;
	string_array at_return;
	bool span; /* the functions beneath the targets are where spans end */
	string_array keys; /* latency's --by: taken at the entry, or at the return if need be */
	bool own_keys; /* they are ktrail's, so they are not described and need not apply */
	string_array span_keys; /* each end of a span takes the first that it can */
	const char *track; /* the struct whose objects are followed */
	const char *condition;
	string_array type_files; /* modules or debug files to take types from */
};

void value_spec_release(struct value_spec *value_spec);

/* Whether there is anything to send. */
bool value_spec_given(const struct value_spec *value_spec);

/* Appends the options, as `hook ls` shows them. */
void value_spec_describe(const struct value_spec *value_spec, struct buffer *text);

#endif
