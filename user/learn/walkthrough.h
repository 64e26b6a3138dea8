/* SPDX-License-Identifier: GPL-2.0 */
/* Matches the recorded calls with a lesson's scenes. The result is the lesson's walkthrough. */
#ifndef LEARN_WALKTHROUGH_H
#define LEARN_WALKTHROUGH_H

#include "learn/timeline.h"

struct scene_result {
	const struct scene *scene;
	struct timeline timeline;
	string_array mismatches; /* in words: where the run differs from the lesson */
};

struct walkthrough {
	const struct lesson *lesson;
	const struct forest *forest;
	ARRAY(struct scene_result) scene_results;
	const char *printed; /* by the workload, or NULL */
	unsigned int sentences;
	bool worth_retrying; /* there are mismatches that another run might not bring */
};

/* It points into the lesson and the forest, and marks the calls that it takes. */
void walkthrough_make(struct walkthrough *walkthrough, const struct lesson *lesson,
		      struct forest *forest);
void walkthrough_free(struct walkthrough *walkthrough);

#endif
