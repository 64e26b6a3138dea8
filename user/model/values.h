/* SPDX-License-Identifier: GPL-2.0 */
/* The values of an entry or a return, already named and interpreted, so that views need no types. */
#ifndef MODEL_VALUES_H
#define MODEL_VALUES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buffer.h"

enum value_type {
	VALUE_SIGNED,
	VALUE_UNSIGNED,
	VALUE_WORD, /* the text stands for itself: 0x1f, NULL, true, -ENOENT, an enum, a symbol */
	VALUE_STRING, /* the text is the traced kernel's, and is shown in quotes */
	VALUE_FAULT, /* it could not be read */
	VALUE_TYPES
};

#define VALUE_CUT 0x01 /* the string goes on */
#define VALUE_GUESSED 0x02 /* no type was known, so its sign and width are guesses */
#define VALUE_RESULT 0x04 /* what the function returned; its name is "retval" */
#define VALUE_ERROR 0x08 /* the number is an error code, and the text its name */
#define VALUE_REMARK \
	0x10 /* it is ktrail's word on a call in a graph of errors, and one of these: */
#define VALUE_CALL_SITE "called_at"
#define VALUE_ORIGIN "origin"
#define VALUE_NAMED 0x20 /* the text is an address, a space, and the name of what is there */

struct value {
	const char *name;
	const char *text; /* of a number, "" or how people read it; of a fault, "" or its kind */
	uint64_t number; /* for a word too, where it has one */
	uint8_t type;
	uint8_t flags;
};

/* A run of values, packed the same way in memory and in recordings. The bytes may be anything. */
struct values {
	const uint8_t *data;
	uint32_t size;
};

void values_add(struct buffer *packed, const struct value *value);

/* Takes the first value off @rest; its strings point into the data. False at the end. */
bool values_next(struct values *rest, struct value *value);

static inline struct values values_in(const struct buffer *packed)
{
	return (struct values){ (const uint8_t *)packed->data, packed->length };
}

/* The caller frees its data. */
struct values values_copy(struct values values);

/* Packs a value unless one of its name is there; packs afresh the first of each name. */
void values_add_once(struct buffer *packed, const struct value *value);
struct values values_unique(struct values values, struct buffer *packed);

/* The first value of that name. */
bool values_find(struct values values, const char *name, struct value *value);

#endif
