/* SPDX-License-Identifier: GPL-2.0 */
/* An error in an expression, kept until it is known whether it must be reported. */
#ifndef VALUES_PROBLEM_H
#define VALUES_PROBLEM_H

#include "base/buffer.h"

/* A zeroed one is empty. */
struct problem {
	size_t at; /* bytes into the expression */
	struct buffer text;
	struct buffer hint; /* words that may be wrapped; add them after problem_set() */
};

/* Returns -1. */
int problem_set(struct problem *problem, size_t at, const char *format, ...) PRINTF_LIKE(3, 4);
void problem_release(struct problem *problem);

/* Prints "OPTION: [in FUNCTION, ]TEXT" and points at the place. Returns -1. */
int problem_report(struct problem *problem, const char *option, const char *function,
		   const char *expression);

#endif
