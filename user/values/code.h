/* SPDX-License-Identifier: GPL-2.0 */
/* Builds a struct ktrail_program from trees of operations, which may share their branches. */
#ifndef VALUES_CODE_H
#define VALUES_CODE_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "base/buffer.h"
#include "ktrail.h"

/* An operation and what it takes. 0 is none. */
typedef uint32_t code_node_id;

struct code_node {
	struct ktrail_step step;
	code_node_id left;
	code_node_id right;
	uint32_t steps; /* of the whole tree; stops counting past the limit */
	uint32_t height; /* of the stack that it needs */
};

/* A zeroed one is empty. */
struct code {
	ARRAY(struct code_node) nodes;
	ARRAY(struct ktrail_step) parts[KTRAIL_PARTS];
	ARRAY(struct ktrail_build) builds;
	struct buffer text;
	code_node_id saved[KTRAIL_MAX_SAVED];
	unsigned int saved_count;
	unsigned int values[KTRAIL_PARTS];
	enum ktrail_effect effect;
	const char *excess; /* the first limit that was passed, in words */
};

void code_reset(struct code *code);
void code_release(struct code *code);

code_node_id code_leaf(struct code *code, enum ktrail_op op, int64_t operand);
code_node_id code_constant(struct code *code, uint64_t value);
code_node_id code_load(struct code *code, code_node_id address, int64_t offset, unsigned int size);
code_node_id code_bits(struct code *code, code_node_id word, unsigned int first, unsigned int count,
		       bool is_signed);
code_node_id code_swap(struct code *code, code_node_id word, unsigned int size);
code_node_id code_variable(struct code *code, const char *module, const char *name);
code_node_id code_not(struct code *code, code_node_id word);
code_node_id code_binary(struct code *code, enum ktrail_op op, code_node_id left,
			 code_node_id right);
code_node_id code_is_text(struct code *code, code_node_id address, const char *text, size_t size);

/* The same with a constant on the right. */
code_node_id code_with(struct code *code, enum ktrail_op op, code_node_id left, uint64_t right);

/* The word as it was at the entry, even where the return uses it. */
code_node_id code_at_entry(struct code *code, code_node_id word);

bool code_is_constant(const struct code *code, code_node_id word, uint64_t *value);

/* The program is right only for this build of that module. */
void code_depend(struct code *code, const struct ktrail_build *build);
bool code_depends_on(const struct code *code, const char *module);

/* For a condition or a key, which leave their words. */
void code_emit(struct code *code, enum ktrail_part part, code_node_id word);
void code_emit_word(struct code *code, enum ktrail_part part, code_node_id word);

/* @step is a KTRAIL_OP_STRING or a KTRAIL_OP_BYTES. */
void code_emit_bytes(struct code *code, enum ktrail_part part, struct ktrail_step step,
		     code_node_id address, code_node_id length);

/* Replaces @image by the program, as yet without a layout. */
void code_finish(const struct code *code, enum ktrail_result result, struct buffer *image);

#endif
