/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the command after "--": delays its exec until the hooks are in, and ends it with ktrail. */
#ifndef OS_CHILD_H
#define OS_CHILD_H

#include <stdbool.h>
#include <sys/types.h>

#define CHILD_NOT_RUNNABLE 126
#define CHILD_NOT_FOUND 127

struct child {
	char **argv;
	pid_t pid; /* 0 until it is forked */
	int pidfd; /* readable once it has exited */
	int line; /* the go-ahead goes down it, and a failed exec's errno comes back */
	bool exited;
	bool ended_by_us;
	int status; /* as a shell gives it */
};

/* With @divert_stdout, its stdout is ktrail's stderr. Returns 0, or -1 after reporting. */
int child_fork(struct child *child, char **argv, bool divert_stdout);

/* Lets it exec. Returns 0, or one of the two statuses above after reporting why it could not. */
int child_release(struct child *child);

bool child_exited(struct child *child);

/*
 * If it still runs, ends it and its descendants: SIGTERM, and SIGKILL if that is not enough. With
 * @grace it first gets a moment to finish by itself.
 */
void child_finish(struct child *child, bool grace);

#endif
