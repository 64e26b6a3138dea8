/* SPDX-License-Identifier: GPL-2.0 */
/* Holds one recorded call against an expected one, and makes a line of a scene from the two. */
#ifndef LEARN_ROWS_H
#define LEARN_ROWS_H

#include "learn/lesson.h"
#include "model/forest.h"

/* A line of a scene's tree: a call or a sleep. Texts are safe for a terminal. */
struct walkthrough_row {
	const struct call_node *call_node;
	const struct expected_call *expected;
	const char *sentence; /* on the first call that matches `expected`; else NULL */
	char *arguments; /* "fd=3, count=5" */
	char *results; /* " = 5 {buf="hello"}" */
	uint64_t duration; /* of all repeats */
	unsigned int number; /* of its sentence in the whole lesson, from 1 */
	unsigned int repeats;
	unsigned int depth;
	bool interrupts; /* it runs in an interrupt, and the line above it does not */
};

typedef ARRAY(struct walkthrough_row) row_array;

/* Whether the call has one of the expected names, and meets every `where`. */
bool call_fits(const struct expected_call *expected, const struct call_node *call_node);

/* Returns the new row, which has no sentence and no depth yet. */
struct walkthrough_row *row_array_add(row_array *rows, const struct expected_call *expected,
				      const struct call_node *call_node);

/* If the rows from @start on repeat those from @previous, counts them there and returns true. */
bool row_array_fold(row_array *rows, size_t previous, size_t start);
void row_array_free(row_array *rows);

/* What else there is to say of the line, such as "x3" or "in a softirq". The caller frees it. */
char *row_remark(const struct walkthrough_row *row);

#endif
