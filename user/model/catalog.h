/* SPDX-License-Identifier: GPL-2.0 */
/* The functions, stacks and tasks that events name by id. Equal things get equal ids, from 1 on. */
#ifndef MODEL_CATALOG_H
#define MODEL_CATALOG_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum space {
	SPACE_KERNEL,
	SPACE_USER,
	SPACE_JIT,
	SPACE_MARK, /* no function: a divider, a waker's name, "[overflow]" */
	SPACES
};

/* A tracepoint is a function named "t:NAME". */
#define TRACEPOINT_PREFIX "t:"

/* The module of a frame that folded stacks mark with "_[w]". */
#define WAKER_MODULE "[waker]"

struct func {
	const char *name;
	const char *module; /* "" for the kernel itself; for user code, its file's base name */
	enum space space;
};

static inline bool func_is_tracepoint(const struct func *func)
{
	return !strncmp(func->name, TRACEPOINT_PREFIX, strlen(TRACEPOINT_PREFIX));
}

struct frame {
	uint32_t func;
	uint32_t offset;
	uint32_t file; /* of the source: a string's id, or 0 */
	uint32_t line : 31;
	uint32_t inlined : 1; /* into the next frame */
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
uint32_t catalog_add_string(struct catalog *catalog, const char *text);

/* Frees the tasks that have not been kept since the last sweep. Later ones take their ids. */
void catalog_keep_task(struct catalog *catalog, uint32_t id);
void catalog_sweep_tasks(struct catalog *catalog);

/* The results last as long as the catalog; a task, until it is swept. */
const struct func *catalog_func(const struct catalog *catalog, uint32_t id);
const struct stack *catalog_stack(const struct catalog *catalog, uint32_t id);
const struct task *catalog_task(const struct catalog *catalog, uint32_t id);
const char *catalog_string(const struct catalog *catalog, uint32_t id);

/* The highest ids so far. */
uint32_t catalog_func_count(const struct catalog *catalog);
uint32_t catalog_stack_count(const struct catalog *catalog);
uint32_t catalog_task_count(const struct catalog *catalog);
uint32_t catalog_string_count(const struct catalog *catalog);

/* How views name a function: "vfs_read", "ext4:ext4_bread" or "main", safe for a terminal. */
const char *catalog_label(const struct catalog *catalog, uint32_t func);

#endif
