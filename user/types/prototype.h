/* SPDX-License-Identifier: GPL-2.0 */
/* What a function takes and returns, and where those are when it is entered and left. */
#ifndef TYPES_PROTOTYPE_H
#define TYPES_PROTOTYPE_H

#include "types/library.h"

#define MAX_PARAMETERS 24
#define GUESSED_PARAMETERS 6

/* A value takes the word that this names, and as many after it as it needs. */
struct location {
	enum {
		NOWHERE, /* that ktrail can read */
		IN_REGISTERS,
		ON_STACK,
		IN_RESULT,
		BEHIND_RESULT, /* in the memory that the result register points to */
		BEHIND_REGISTER, /* likewise, an argument register */
		BEHIND_STACKED,
		IN_FRAME, /* `first` bytes into what the first register points to */
		IN_FRAME_32,
		CONSTANT, /* a copy was made for this `value` */
	} kind;
	unsigned int first;
	uint64_t value;
};

struct parameter {
	const char *name;
	struct type type;
	struct location location;
	bool guessed; /* the type is only a word's */
};

enum guess_reason {
	NOT_GUESSED,
	GUESS_NO_TYPES,
	GUESS_UNLISTED,
	GUESS_COPY,
	GUESS_NAMESAKES,
	GUESS_SYSCALL,
	GUESS_REASONS
};

struct prototype {
	enum guess_reason guess_reason; /* why the parameters are guesses */
	struct parameter result;
	struct parameter parameters[MAX_PARAMETERS];
	unsigned int count;
	bool variadic; /* or guessed: arguments past the count can be had by number */
	bool copy; /* it has only some of its original's parameters, so numbers count words */
	const char *syscall; /* its name, if it is one's wrapper */
	unsigned int registers; /* taken by the parameters */
	unsigned int stacked; /* likewise, in words */
};

/* @namesakes is how many functions of the module have this name, or 0 if that does not matter. */
void prototype_find(struct library *library, const char *module, const char *name,
		    unsigned int namesakes, struct prototype *prototype);

/* debug_data.c: improves on a GUESS_COPY that has no namesakes, if there is DWARF for it. */
void prototype_find_copy(struct library *library, const char *module, const char *name,
			 struct prototype *prototype);

/* Words named arg1 to arg6, and a word for the result unless @name is a tracepoint's. */
void prototype_guess(struct prototype *prototype, const char *name, enum guess_reason guess_reason);

/* The function that has a tracepoint's prototype, after a first parameter of the tracer's own. */
#define TRACEPOINT_ITERATOR "__traceiter_"

/* "t:NAME" if @function is such a one, or else NULL. The caller frees it. */
char *tracepoint_of_iterator(const char *function);

/* What argN means, from 0 on, even past those that are declared. False if there is none. */
bool prototype_parameter(const struct prototype *prototype, unsigned int index,
			 struct parameter *parameter);

/* Appends the declaration in C. */
void prototype_declare(const struct prototype *prototype, const char *name, struct buffer *text);

/* Completes "the arguments of f are unknown: ". */
const char *guess_reason_text(enum guess_reason guess_reason);

/* How many of the sorted matches, from this one on, are its namesakes, itself included. */
unsigned int match_namesakes(const match_array *matches, size_t index);

/* syscalls.c */
bool syscall_prototype(struct library *library, const char *function, struct prototype *prototype);

/* Whether sys:PATTERN means this function. */
bool syscall_matches(const char *pattern, const char *function);

/* What to tell the user when a prototype is a guess for lack of types. */
#define TYPES_REMEDY "--types FILE takes types from a module's file or its debug file"

#endif
