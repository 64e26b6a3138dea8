/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the raw values in records into named ones. */
#ifndef DECODE_INTERPRETER_H
#define DECODE_INTERPRETER_H

#include "model/catalog.h"
#include "model/values.h"
#include "values/spec.h"

struct compiler;
struct interpreter;
struct parsed_spec;

/* @find_symbol is as in values/formatter.h. No types are loaded until they are needed. */
struct interpreter *interpreter_new(bool (*find_symbol)(void *context, uint64_t address,
							struct buffer *text),
				    void *context);
void interpreter_free(struct interpreter *interpreter);

/* Programs must be made with this compiler, so that they and their readers see the same types. */
struct compiler *interpreter_compiler(struct interpreter *interpreter);

/* Takes in a value spec that records may follow. Returns it parsed, or NULL after reporting. */
struct parsed_spec *interpreter_add(struct interpreter *interpreter,
				    const struct value_spec *value_spec);

/* The same for the packed value spec of a standing hook. */
void interpreter_learn(struct interpreter *interpreter, const void *packed, size_t size);

/* Struct ktrail_value after struct ktrail_value, as one part of a program made them. */
struct raw_values {
	const struct func *func; /* of a catalog, so its address will do as a key */
	uint32_t tag;
	bool at_return;
	const void *data;
	size_t size;
};

/* Appends them to @packed, as values_add() does. */
void interpreter_read(struct interpreter *interpreter, const struct raw_values *raw,
		      struct buffer *packed);

#endif
