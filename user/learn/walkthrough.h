/* SPDX-License-Identifier: GPL-2.0 */
/* Matches the recorded calls with a lesson's scenes. The result is the lesson's walkthrough. */
#ifndef LEARN_WALKTHROUGH_H
#define LEARN_WALKTHROUGH_H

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
	unsigned int repeats;
	unsigned int depth;
	bool interrupts; /* it runs in an interrupt, and the line above it does not */
};

struct scene_result {
	const struct scene *scene;
	ARRAY(struct walkthrough_row) rows; /* none if the scene did not happen */
	string_array mismatches; /* in words: where the run differs from the lesson */
};

struct walkthrough {
	const struct lesson *lesson;
	const struct forest *forest;
	ARRAY(struct scene_result) scene_results;
	const char *printed; /* by the workload, or NULL */
	bool worth_retrying; /* there are mismatches that another run might not bring */
};

/* It points into the lesson and the forest, and marks the calls that it takes. */
void walkthrough_make(struct walkthrough *walkthrough, const struct lesson *lesson,
		      struct forest *forest);
void walkthrough_free(struct walkthrough *walkthrough);

/* Whether a later line, before any that is less deep, has this depth. */
bool scene_goes_on(const struct scene_result *result, size_t index, unsigned int depth);

/* What else there is to say of the line, such as "x3" or "in a softirq". The caller frees it. */
char *row_remark(const struct walkthrough_row *row);

#endif
