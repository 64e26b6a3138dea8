/* SPDX-License-Identifier: GPL-2.0 */
/* One value as it is shown: the steps that fetch it, and how to read what they made. */
#ifndef VALUES_FIELD_H
#define VALUES_FIELD_H

#include "model/values.h"
#include "values/operand.h"

/* Where strings, data and structs are cut, unless their format gives a length. */
#define FIELD_MAX_BYTES 256

/* What becomes a struct layout_field. */
struct field {
	const char *name;
	const char *own_name; /* the parameter's or member's, which hints at a format */
	const char *owner; /* as in struct operand */
	struct type type;
	uint8_t format; /* enum format; of a compound, for the numbers inside it */
	uint8_t bits; /* that count, of a word */
	uint8_t words;
	uint8_t skip;
	uint8_t traits;
	uint8_t flags;
	bool compound; /* it is a struct, an array or a number that fits no word */
	bool is_result;
};

/* By whether they are the return's. */
struct value_layout {
	ARRAY(struct field) fields[2];
};

void value_layout_release(struct value_layout *layout);

/* layout_write.c: appends it in the form that values/layout.h describes. */
void layout_write(const struct value_layout *layout, struct facts *facts, struct buffer *out);

/* How a value is wanted. */
struct wanted {
	const char *name;
	const struct expression *expression; /* NULL for one of all the arguments */
	uint8_t flags;
	bool retry;
	bool named; /* if it points to something that has a name, that is shown too */
	bool brief; /* it is one of very many */
	bool exact; /* equal values must give equal bytes */
};

/* Adds it to the part that the scope is at. Returns 0, or -1 with a problem and nothing added. */
int field_add(const struct scope *scope, struct value_layout *layout, const struct operand *operand,
	      const struct wanted *wanted);

/* How wide the function's errors are. */
enum ktrail_result result_kind(const struct parameter *result);

#endif
