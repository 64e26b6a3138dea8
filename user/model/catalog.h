/* SPDX-License-Identifier: GPL-2.0 */
/* The functions, stacks and tasks that events name by id. Equal things get equal ids, from 1 on. */
#ifndef MODEL_CATALOG_H
#define MODEL_CATALOG_H

#include <stdbool.h>
#include <stdint.h>

struct func {
	const char *name;
	const char *module; /* "" for the kernel itself */
};

struct frame {
	uint32_t func;
	uint32_t offset;
};

struct stack {
	const struct frame *frames; /* nearest caller first */
	uint32_t count;
	bool cut; /* outer frames are missing */
};

/* A thread under one name: when it is renamed, it gets a new id and keeps its key. */
struct task {
	uint32_t key; /* tells threads apart even where tid is 0 */
	uint32_t pid;
	uint32_t tid;
	const char *comm;
};

struct catalog;

struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);

/* These copy what they are given. */
uint32_t catalog_add_func(struct catalog *catalog, const struct func *func);
uint32_t catalog_add_stack(struct catalog *catalog, const struct stack *stack);
uint32_t catalog_add_task(struct catalog *catalog, const struct task *task);

/* The results last as long as the catalog. */
const struct func *catalog_func(const struct catalog *catalog, uint32_t id);
const struct stack *catalog_stack(const struct catalog *catalog, uint32_t id);
const struct task *catalog_task(const struct catalog *catalog, uint32_t id);

/* The highest ids so far. */
uint32_t catalog_func_count(const struct catalog *catalog);
uint32_t catalog_stack_count(const struct catalog *catalog);
uint32_t catalog_task_count(const struct catalog *catalog);

/* How views name a function: "vfs_read" or "ext4:ext4_bread", safe for a terminal. */
const char *catalog_label(const struct catalog *catalog, uint32_t func);

#endif
