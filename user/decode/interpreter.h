/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the raw values in records into named ones. It needs their layouts, and no types. */
#ifndef DECODE_INTERPRETER_H
#define DECODE_INTERPRETER_H

#include "model/catalog.h"
#include "model/values.h"

struct interpreter;

/* Struct ktrail_value after struct ktrail_value, as one part of a program made them. */
struct raw_values {
	const struct func *func; /* of a catalog, so its address will do as a key */
	uint32_t tag;
	bool at_return;
	const void *data;
	size_t size;
};

/* Where an interpreter asks for what it lacks. Either function may be NULL. */
struct interpreter_source {
	/* Appends the symbol that covers the address, and returns whether one does. */
	bool (*find_symbol)(void *context, uint64_t address, struct buffer *text);
	/* Appends the layout of these values, or nothing. For tag 0, it is asked for each function. */
	void (*find_layout)(void *context, const struct raw_values *raw, struct buffer *layout);
	void *context;
};

struct interpreter *interpreter_new(const struct interpreter_source *source);
void interpreter_free(struct interpreter *interpreter);

/* Takes in the bytes of a layout that the module keeps. They may be anything, and need not last. */
void interpreter_add_layout(struct interpreter *interpreter, uint32_t tag, const void *bytes,
			    size_t size);

/* Appends the values to @packed, as values_add() does. */
void interpreter_read(struct interpreter *interpreter, const struct raw_values *raw,
		      struct buffer *packed);

#endif
