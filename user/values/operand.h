/* SPDX-License-Identifier: GPL-2.0 */
/* What a term means in one function: a type, and the code that gets at the value. */
#ifndef VALUES_OPERAND_H
#define VALUES_OPERAND_H

#include "types/prototype.h"
#include "values/code.h"
#include "values/expression.h"
#include "values/facts.h"

struct scope {
	struct library *library;
	struct facts *facts;
	const char *module;
	bool nameless; /* the function may be any */
	bool outside; /* there is no function */
	const struct prototype *prototype;
	const char *alias; /* another name for a parameter, or NULL */
	unsigned int aliased; /* its index */
	bool at_return;
	struct code *code;
	struct problem *problem;
};

struct operand {
	struct type type;
	enum {
		COMPUTED, /* `node` is the value, extended to 64 bits as its type says */
		STORED, /* `node` is an address, and the value is `bit_offset` from there */
		PASSED, /* likewise from `location` */
	} storage;
	code_node_id node;
	struct location location;
	uint64_t bit_offset;
	uint32_t bit_size; /* 0 unless it is a bit field */

	const char *name; /* of the parameter or member that it is, or "" */
	const struct parameter *parameter; /* the prototype's own, if it is just that */
	const char *owner; /* the syscall or struct that has that name, or NULL */
	bool guessed;
	bool swapped; /* it was big-endian before it was COMPUTED */
};

/* Functions that return an int return 0, or -1 after setting the problem. */

/* operand.c */
struct operand operand_computed(struct type type, code_node_id node);
struct operand operand_of(const struct scope *scope, const struct parameter *parameter);

/* Word @index of a PASSED operand's location, with whatever else is in it; 0 if out of reach. */
code_node_id operand_raw_word(const struct scope *scope, const struct operand *operand,
			      uint64_t index);

/* Of a STORED operand. */
code_node_id operand_address(const struct scope *scope, const struct operand *operand);

/*
 * Makes it COMPUTED. An array becomes a pointer, and a big-endian number an unsigned one in the
 * host's order. @at is where to point if that cannot be.
 */
int operand_compute(const struct scope *scope, size_t at, struct operand *operand);

/* Does the same to one that is COMPUTED, but has been given a big-endian type. */
void operand_to_host_order(const struct scope *scope, struct operand *operand);

int operand_follow(const struct scope *scope, size_t at, struct operand *operand);
int operand_select(const struct scope *scope, const struct term *member, struct operand *operand);

/* Sets the problem to "TYPE @complaint". */
int operand_refuse(const struct scope *scope, size_t at, const struct operand *operand,
		   const char *complaint);

/* evaluate.c */
int evaluate(const struct scope *scope, struct term *term, struct operand *operand);

/* Evaluates and computes. Here a name may be a constant's, first of all one of @context, if any. */
int evaluate_word(const struct scope *scope, struct term *term, const struct operand *context,
		  struct operand *operand);

/* Whether the name is that of a parameter, by its number too, or of the result. */
bool scope_has_parameter(const struct scope *scope, const char *name);

/* variable.c. This one may also return NO_VARIABLE, without a problem. */
#define NO_VARIABLE 1
int evaluate_variable(const struct scope *scope, struct term *term, struct operand *operand);

/* Notes that the program uses that module's types, unless it is the kernel itself. */
void scope_depend(const struct scope *scope, const char *module);

/* arithmetic.c */
int evaluate_binary(const struct scope *scope, struct term *term, struct operand *operand);
int apply_unary(const struct scope *scope, const struct term *term, struct operand *operand);
void operand_convert(const struct scope *scope, struct operand *operand, struct type type);

/* text.c: how a run of characters is read. */
struct text {
	enum format format; /* FORMAT_NATURAL if this is no text */
	code_node_id length; /* 0 if only a zero ends it */
};

/* With @asked, the user named this value; otherwise it is one of all the arguments. */
struct text operand_text(const struct scope *scope, const struct operand *operand, bool asked);

/* The bytes of the IP or MAC address that a struct or an array of this name is, or 0. */
unsigned int address_size(struct type type, const char *name);

/* Computes a number of bytes, with 0 in place of a negative one. */
int operand_length(const struct scope *scope, size_t at, struct operand operand,
		   code_node_id *length);
int evaluate_match(const struct scope *scope, struct term *term, struct operand *operand);

#endif
