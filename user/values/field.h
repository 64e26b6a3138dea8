/* SPDX-License-Identifier: GPL-2.0 */
/* One value as it is shown: the steps that fetch it, and how to read what they made. */
#ifndef VALUES_FIELD_H
#define VALUES_FIELD_H

#include "model/values.h"
#include "values/operand.h"

#define FIELD_MAX_WORDS 8

/* The program makes its words, then its bytes. With neither, it is out of reach. */
struct field {
	const char *name;
	const char *own_name; /* the parameter's or member's, which hints at a format */
	struct type type;
	uint8_t format; /* enum format */
	uint8_t inner_format; /* for the numbers inside a FORMAT_COMPOUND */
	uint8_t bits; /* that count, of a word */
	uint8_t words;
	uint8_t skip; /* bytes of the first word that come before a compound */
	bool bytes;
	bool pointed; /* a pointer led to the bytes, so a fault may be a NULL or an ERR_PTR */
	bool retry; /* of a string that could not be read at the entry */
	bool is_result; /* whatever its name, an error is shown as one */
	bool ready; /* formatter.c has chosen its format */
	uint8_t flags; /* of struct value */
};

/* By whether they are the return's. */
struct value_layout {
	ARRAY(struct field) fields[2];
};

void value_layout_release(struct value_layout *layout);

/* How a value is wanted. */
struct wanted {
	const char *name;
	const struct expression *expression; /* NULL for one of all the arguments */
	uint8_t flags;
	bool retry;
	bool brief; /* it is one of very many */
	bool exact; /* equal values must give equal bytes */
};

/* Adds it to the part that the scope is at. Returns 0, or -1 with a problem and nothing added. */
int field_add(const struct scope *scope, struct value_layout *layout, const struct operand *operand,
	      const struct wanted *wanted);

/* How wide the function's errors are. */
enum ktrail_result result_kind(const struct parameter *result);

#endif
