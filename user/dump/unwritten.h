/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a ring of the events in a crash dump that had not reached one. */
#ifndef DUMP_UNWRITTEN_H
#define DUMP_UNWRITTEN_H

#include "dump/tasks.h"

/*
 * Appends the blocks of a ring to @ring. For each task they have its backlog, its pending tree, and
 * the time for which it had been off its CPU. The session is at @address.
 */
void unwritten_add(struct dump *dump, uint32_t session, uint64_t address,
		   const dump_task_array *tasks, struct buffer *ring);

#endif
