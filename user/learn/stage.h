/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where a lesson's commands run: an empty folder in memory, in a mount namespace of its own. What
 * they mount or leave there goes with ktrail, however it ends.
 */
#ifndef LEARN_STAGE_H
#define LEARN_STAGE_H

#include <stdbool.h>

#include "base/buffer.h"
#include "base/map.h"

struct stage {
	char *top; /* holds the folder, and is the place for ktrail's own files */
	bool mounted;
	struct map inherited; /* children from before, as a shell's >(...) makes them */
	/* What the latest command printed. */
	struct buffer out;
	struct buffer errors;
};

/* Returns 0, or -1 after reporting the error. Call stage_close() either way. */
int stage_open(struct stage *stage);

/* Ends every process that the commands have left, and removes everything. */
void stage_close(struct stage *stage);

/*
 * Runs a command in the folder, where "ktrail" is this program. Returns its status as a shell gives
 * it, or -1 after reporting. A signal to stop ends the command, unless it had come before.
 */
int stage_run(struct stage *stage, char *const *argv);

/* Reads a file of `top`, or leaves @content empty. */
void stage_read(const struct stage *stage, const char *name, struct buffer *content);

#endif
