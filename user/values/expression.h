/* SPDX-License-Identifier: GPL-2.0 */
/* The syntax of expressions: [TARGET@][LABEL=]C-LIKE[:FORMAT[(LENGTH)]]. It needs no types. */
#ifndef VALUES_EXPRESSION_H
#define VALUES_EXPRESSION_H

#include "types/library.h"
#include "values/layout.h"
#include "values/token.h"

/* This also bounds how deeply terms nest. */
#define MAX_EXPRESSION_LEN 512

enum term_kind {
	TERM_NUMBER,
	TERM_STRING,
	TERM_NAME,
	TERM_MEMBER, /* left.text, or left->text */
	TERM_INDEX,
	TERM_CAST, /* (text)left */
	TERM_UNARY,
	TERM_BINARY,
	TERM_SIZEOF, /* of the type in text, or else of left; either may be missing */
	TERM_OFFSETOF, /* the address of left, which is a path from a cast of 0 */
	TERM_CONTAINER_OF, /* left is the pointer, and right a path as above */
	TERM_ENTRY, /* left as it was at the entry */
};

struct variable;

struct term {
	enum term_kind kind;
	int sign; /* the token of a unary or binary term */
	size_t at;
	struct term *left;
	struct term *right;
	char *text; /* of a number, its type */
	uint64_t number; /* of a string, its length */

	/* What a constant's name or a cast meant in one module. A glob asks thousands of times. */
	struct {
		const struct module_types *module_types;
		bool found;
		struct type type;
		uint64_t value;
		const char *home; /* the module that has that type, or "" */
	} meaning;
	/* Likewise for a variable's name. */
	struct {
		const struct module_types *module_types;
		struct variable *variable;
	} global;
	bool is_parameter; /* in some function, so it means no variable in any */
};

struct expression {
	char *source;
	char *target; /* that it is narrowed to, or NULL */
	char *name; /* the label, or else the source without target and format */
	const char *full_name; /* with the format */
	struct term *root;
	struct term *length; /* or NULL */
	enum format format;
	size_t format_at;
	bool uses_result; /* or entry(): it is for the return */
	ARRAY(struct term *) terms;
};

/* Only one that is @shown can have a label. Returns 0 or -1; release the expression either way. */
int expression_parse(struct expression *expression, const char *source, bool shown,
		     struct problem *problem);
void expression_release(struct expression *expression);

#endif
