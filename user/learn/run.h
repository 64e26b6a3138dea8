/* SPDX-License-Identifier: GPL-2.0 */
/* Runs a lesson on the running kernel, from its set-up to its clean-up. */
#ifndef LEARN_RUN_H
#define LEARN_RUN_H

#include "base/buffer.h"
#include "control/control.h"
#include "learn/lesson.h"

/* How the command line in a lesson's recording begins. What follows suits `ktrail trace` too. */
#define RECORD_COMMAND "ktrail record -o ../calls "

struct lesson_run {
	struct buffer recording;
	struct buffer printed; /* by the workload */
};

/* Returns 0, or -1 after reporting the error or after a signal. Free the run either way. */
int lesson_run_record(struct lesson_run *lesson_run, struct control *control,
		      struct lesson *lesson);
void lesson_run_free(struct lesson_run *lesson_run);

#endif
