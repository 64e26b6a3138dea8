/* SPDX-License-Identifier: GPL-2.0 */
/* One run of a lesson on the running kernel, from its set-up to its clean-up. */
#ifndef LEARN_TAKE_H
#define LEARN_TAKE_H

#include "base/buffer.h"
#include "control/control.h"
#include "learn/lesson.h"

/* How the command line in a lesson's recording begins. What follows suits `ktrail trace` too. */
#define TAKE_COMMAND "ktrail record -o ../calls "

struct take {
	struct buffer recording;
	struct buffer printed; /* by the workload */
};

/* Returns 0, or -1 after reporting the error or after a signal. Free the take either way. */
int take_run(struct take *take, struct control *control, struct lesson *lesson);
void take_free(struct take *take);

#endif
