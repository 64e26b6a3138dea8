/* SPDX-License-Identifier: GPL-2.0 */
/* Where a thread that is not running waits, from /proc. The thread is not disturbed. */
#ifndef PROFILE_SNAPSHOT_H
#define PROFILE_SNAPSHOT_H

#include "profile/plan.h"
#include "symbols/kernel.h"
#include "symbols/proc.h"

struct snapshot_tools {
	struct kernel_names *kernel; /* needs only its catalog: no symbols are read for this */
	struct symbols *symbols; /* may be NULL if only kernel stacks are wanted */
	const struct stack_options *options; /* user stacks are always unwound by DWARF */
};

struct snapshot {
	struct proc_stat stat; /* its state is a letter: see state_of_letter() */
	long syscall; /* -1 if it is in none, or that is not known */
	uint32_t stack; /* 0 if it is running. Without root, the kernel's part is only its wchan. */
	bool has_user_stack;
	bool refused; /* its user stack may not be read */
};

/*
 * @time is now, on the clock of the symbols. A thread that runs meanwhile counts as running.
 * Returns false if it has gone.
 */
bool snapshot_take(const struct snapshot_tools *tools, uint32_t pid, uint32_t tid, uint64_t time,
		   struct snapshot *snapshot);

/* A number that changes when the thread runs; 0 once it has gone. */
uint64_t snapshot_progress(uint32_t pid, uint32_t tid);

#endif
