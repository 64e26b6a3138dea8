/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the shadow stacks in a crash dump: the calls that each task had in flight. */
#ifndef DUMP_TASKS_H
#define DUMP_TASKS_H

#include "base/array.h"
#include "dump/memory.h"

struct dump_task {
	uint64_t shadow; /* its address */
	struct ktrail_task name;
	uint32_t cpu;
	bool dead; /* it has only a backlog left */
};

typedef ARRAY(struct dump_task) dump_task_array;

/* The calls of one lane that one session had open. */
struct open_calls {
	uint32_t count;
	uint32_t labels[KTRAIL_MAX_DEPTH]; /* by depth; 0 for those of user functions */
};

/* Appends the tasks that have shadow stacks. */
void dump_tasks_read(struct dump *dump, dump_task_array *tasks);

/* The latest task to crash, as it was just before. Its ids and name are not known. */
struct dump_task dump_task_crashed(struct dump *dump);

uint32_t dump_task_open_count(struct dump *dump, const struct dump_task *task, uint32_t session,
			      uint32_t context);
void dump_task_open_calls(struct dump *dump, const struct dump_task *task, uint32_t session,
			  uint32_t context, struct open_calls *calls);

#endif
