/* SPDX-License-Identifier: GPL-2.0 */
/* What was recorded, cut down to the scenes of a lesson. */
#ifndef LEARN_STORY_H
#define LEARN_STORY_H

#include "learn/lesson.h"
#include "model/forest.h"

/* A line of a scene's tree: a call or a sleep. Texts are safe for a terminal. */
struct beat {
	const struct twig *twig;
	const struct cue *cue;
	const char *sentence; /* at the first call of its cue; else NULL */
	char *arguments; /* "fd=3, count=5" */
	char *results; /* " = 5 {buf="hello"}" */
	uint64_t duration; /* of all repeats */
	unsigned int repeats;
	unsigned int depth;
	bool interrupts; /* it runs in an interrupt, and the line above it does not */
};

struct act {
	const struct scene *scene;
	ARRAY(struct beat) beats; /* none if the scene did not happen */
	string_array surprises; /* in words: where the run differs from the lesson */
};

struct story {
	const struct lesson *lesson;
	const struct forest *forest;
	ARRAY(struct act) acts;
	const char *printed; /* by the workload, or NULL */
	bool unlucky; /* there are surprises that another run might not bring */
};

/* It points into the lesson and the forest, and marks the calls that it takes. */
void story_tell(struct story *story, const struct lesson *lesson, struct forest *forest);
void story_free(struct story *story);

/* Whether a later line, before any that is less deep, has this depth. */
bool act_goes_on(const struct act *act, size_t index, unsigned int depth);

/* What else there is to say of the line, such as "x3" or "in a softirq". The caller frees it. */
char *beat_remark(const struct beat *beat);

#endif
