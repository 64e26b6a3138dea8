/* SPDX-License-Identifier: GPL-2.0 */
/* Copies a sleeping thread's syscall and stacks from /proc, without disturbing the thread. */
#ifndef CAPTURE_PROFILE_SNAPSHOT_H
#define CAPTURE_PROFILE_SNAPSHOT_H

#include "capture/profile/plan.h"
#include "os/process.h"
#include "symbols/kernel/stacks.h"

struct snapshot {
	struct proc_stat stat; /* its state is a letter: see state_of_letter() */
	long syscall; /* -1 if it is in none, or that is not known */
	bool refused; /* its user stack may not be read */

	/* These are NULL if it is running. */
	char *kernel; /* as /proc/PID/stack has it; without root, only its wchan */
	void *user; /* from the stack pointer up */
	uint32_t user_size;
	struct registers registers;
};

/*
 * Only copies: no symbols are read. A thread that runs meanwhile counts as running. Returns false
 * if it has gone. Either way, snapshot_release() follows.
 */
bool snapshot_take(const struct stack_options *options, uint32_t pid, uint32_t tid,
		   struct snapshot *snapshot);
void snapshot_release(struct snapshot *snapshot);

/*
 * The catalog's id of its stack, or 0. The user's part is always unwound by DWARF. @time is when
 * it was taken, on the clock of @symbols, which may be NULL if only kernel stacks are wanted.
 */
uint32_t snapshot_stack(const struct snapshot *snapshot, struct kernel_names *kernel,
			struct symbols *symbols, uint32_t pid, uint64_t time);

/* A number that changes when the thread runs; 0 once it has gone. */
uint64_t snapshot_progress(uint32_t pid, uint32_t tid);

#endif
