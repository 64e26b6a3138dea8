/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A layout says how to name and format a program's values, with no need of types. It travels with
 * the program, and the module keeps it for readers.
 *
 * Numbers are varints, names end with a zero, and a list has a 1 before each item and ends with a 0.
 *
 *	layout	list of fields of the entry, list of fields of the return
 *	field	name, flags, traits, words, skip, shape
 *	shape	format, bits, traits, and for these formats more:
 *		FORMAT_ENUM, FORMAT_FLAGS	list of {name, value, mask}
 *		FORMAT_RECORD	list of {name, offset in bits, shape}
 *		FORMAT_ARRAY	length, shape
 */
#ifndef VALUES_LAYOUT_H
#define VALUES_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

/* Those that a suffix can name come first. */
enum format {
	FORMAT_NATURAL,
	FORMAT_SIGNED,
	FORMAT_UNSIGNED,
	FORMAT_HEX,
	FORMAT_OCTAL,
	FORMAT_CHAR,
	FORMAT_POINTER,
	FORMAT_SYMBOL,
	FORMAT_ERROR,
	/* These show what is at an address. */
	FORMAT_STRING,
	FORMAT_BYTES,
	FORMAT_DUMP,
	FORMAT_PACKET,
	FORMAT_IP,
	FORMAT_MAC,
	/* Only a type chooses these. */
	FORMAT_STRING_OR_POINTER,
	FORMAT_BOOL,
	FORMAT_ENUM,
	FORMAT_GUESS,
	FORMAT_FLAGS,
	FORMAT_DEVICE,
	FORMAT_IP_WORD,
	FORMAT_NAMED, /* a pointer, and the name of what it points to */
	/* These are for what is no word. */
	FORMAT_RECORD,
	FORMAT_ARRAY,
	FORMAT_CHARACTERS,
	FORMAT_WIDE,
	FORMAT_WIDE_HEX,
	FORMAT_ADDRESS, /* IPv4, MAC or IPv6, by its width */
	FORMAT_UNKNOWN,
	FORMAT_OMITTED, /* the layout describes nothing from here on */
	FORMATS
};

#define LAYOUT_MAX_WORDS 8
#define LAYOUT_MAX_DEPTH 32

#define FIELD_BYTES 0x01 /* the program makes its words, then its bytes */
#define FIELD_POINTED 0x02 /* a pointer led to the bytes, so a fault may be a NULL or an ERR_PTR */
#define FIELD_RETRY 0x04 /* of a string that could not be read at the entry */

#define SHAPE_SIGNED 0x01
#define SHAPE_MAY_FAIL 0x02 /* whatever its format, an error is shown as one */
#define SHAPE_BIG_ENDIAN 0x04

/* It names the words that have this value under this mask. */
struct constant {
	const char *name;
	uint64_t value;
	uint64_t mask;
	struct constant *next;
};

/* How a value, or a part of one, is shown. */
struct shape {
	const char *name;
	uint32_t offset;
	uint32_t bits;
	uint32_t length;
	uint8_t format;
	uint8_t traits;
	struct constant *constants;
	struct shape *parts; /* a record's members, or an array's element */
	struct shape *next;
};

/* With neither words nor bytes, its value is out of reach. */
struct layout_field {
	struct shape shape;
	uint8_t flags; /* of struct value */
	uint8_t traits;
	uint8_t words;
	uint8_t skip; /* bytes of the first word that come before a record or an array */
	struct layout_field *next;
};

struct layout {
	struct layout_field *fields[2]; /* by whether they are the return's */
};

/* layout_read.c. @data may be anything, and need not last. NULL if it is no layout. */
struct layout *layout_read(struct arena *arena, const void *data, size_t size);

#endif
