/* SPDX-License-Identifier: GPL-2.0 */
/* Splits an expression into tokens. */
#ifndef VALUES_TOKEN_H
#define VALUES_TOKEN_H

#include <stdbool.h>
#include <stdint.h>

#include "values/problem.h"

/* A sign of one character is that character. */
enum {
	TOKEN_END,
	TOKEN_NAME = 256,
	TOKEN_NUMBER,
	TOKEN_STRING,
	TOKEN_ARROW,
	TOKEN_EQUAL,
	TOKEN_UNEQUAL,
	TOKEN_AT_MOST,
	TOKEN_AT_LEAST,
	TOKEN_BOTH,
	TOKEN_EITHER,
	TOKEN_LEFT,
	TOKEN_RIGHT,
};

struct token {
	int kind;
	size_t at;
	size_t end;
	struct buffer text; /* of a name, or of a string without its escapes */
	uint64_t number;
	const char *type; /* of the number, as C would choose it */
};

/* Replaces the token by the one that follows it. Returns 0 or -1. */
int token_next(struct token *token, const char *source, struct problem *problem);

#endif
