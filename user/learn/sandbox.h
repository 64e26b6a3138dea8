/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs a lesson's commands in an empty folder in memory, in a mount namespace of their own.
 *
 * What they mount or leave there goes with ktrail, however it ends.
 */
#ifndef LEARN_SANDBOX_H
#define LEARN_SANDBOX_H

#include <stdbool.h>

#include "base/buffer.h"
#include "base/map.h"

struct sandbox {
	char *top; /* holds the folder, and is the place for ktrail's own files */
	bool mounted;
	struct map inherited; /* children from before, as a shell's >(...) makes them */
	/* What the latest command printed. */
	struct buffer out;
	struct buffer errors;
};

/* Returns 0, or -1 after reporting the error. Call sandbox_close() either way. */
int sandbox_open(struct sandbox *sandbox);

/* Ends every process that the commands have left, and removes everything. */
void sandbox_close(struct sandbox *sandbox);

/*
 * Runs a command in the folder, where "ktrail" is this program. Returns its status as a shell gives
 * it, or -1 after reporting. A signal to stop ends the command, unless it had come before.
 */
int sandbox_run(struct sandbox *sandbox, char *const *argv);

/* Reads a file of `top`, or leaves @content empty. */
void sandbox_read(const struct sandbox *sandbox, const char *name, struct buffer *content);

#endif
