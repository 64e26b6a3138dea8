// SPDX-License-Identifier: GPL-2.0
/* Interns functions, stacks and tasks. */
#include "model/catalog.h"

#include "base/alloc.h"
#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"
#include "base/text.h"

/* Each item is in one piece, with what it points at behind it, and never moves. */
struct table {
	struct arena arena;
	ARRAY(void *) items;
	struct map by_hash;
	ARRAY(uint32_t) vacant; /* ids */
};

struct catalog {
	struct table funcs;
	struct table stacks;
	struct table tasks;
	struct table strings;
	ARRAY(bool) kept_tasks;
};

struct labelled_func {
	struct func func;
	const char *label;
};

struct item_type {
	bool (*equal)(const void *a, const void *b);
	void *(*copy)(struct arena *arena, const void *item);
};

static uint32_t intern(struct table *table, const struct item_type *type, const void *item,
		       uint64_t hash)
{
	uint32_t id;

	/* Of different items with one hash, the later takes the next free key. */
	for (; (id = map_get(&table->by_hash, hash)); hash++)
		if (type->equal(table->items.items[id - 1], item))
			return id;
	id = table->vacant.count ? table->vacant.items[--table->vacant.count] :
				   table->items.count + 1;
	*array_slot(&table->items, id - 1) = type->copy(&table->arena, item);
	map_set(&table->by_hash, hash, id);
	return id;
}

static void table_free(struct table *table)
{
	arena_free(&table->arena);
	array_free(&table->items);
	map_free(&table->by_hash);
	array_free(&table->vacant);
}

static const char *append_string(char **end, const char *text)
{
	const char *copy = *end;

	*end = stpcpy(*end, text) + 1;
	return copy;
}

static bool func_equal(const void *left, const void *right)
{
	const struct func *a = left, *b = right;

	return a->space == b->space && !strcmp(a->name, b->name) && !strcmp(a->module, b->module);
}

static void *func_copy(struct arena *arena, const void *item)
{
	const struct func *func = item;
	struct buffer label = { 0 };
	struct labelled_func *copy;
	char *end;

	/* Other tools' names for objects, such as "[kernel.kallsyms]", are no prefix. */
	if (*func->module && *func->module != '[' && func->space == SPACE_KERNEL &&
	    !func_is_tracepoint(func)) {
		text_add_safe(&label, func->module);
		buffer_putc(&label, ':');
	}
	text_add_safe(&label, func->name);
	copy = arena_take(arena, sizeof(*copy) + strlen(func->name) + strlen(func->module) +
					 label.length + 3);
	end = (char *)(copy + 1);
	copy->func.name = append_string(&end, func->name);
	copy->func.module = append_string(&end, func->module);
	copy->func.space = func->space;
	copy->label = append_string(&end, buffer_string(&label));
	buffer_free(&label);
	return copy;
}

static size_t frames_size(const struct stack *stack)
{
	return stack->count * sizeof(*stack->frames);
}

static bool stack_equal(const void *left, const void *right)
{
	const struct stack *a = left, *b = right;

	return a->count == b->count && a->cut == b->cut &&
	       (!a->count || !memcmp(a->frames, b->frames, frames_size(a)));
}

static void *stack_copy(struct arena *arena, const void *item)
{
	const struct stack *stack = item;
	struct stack *copy = arena_take(arena, sizeof(*copy) + frames_size(stack));

	*copy = *stack;
	copy->frames = (struct frame *)(copy + 1);
	if (stack->count)
		memcpy(copy + 1, stack->frames, frames_size(stack));
	return copy;
}

static bool task_equal(const void *left, const void *right)
{
	const struct task *a = left, *b = right;

	return a->key == b->key && a->pid == b->pid && a->tid == b->tid &&
	       !strcmp(a->comm, b->comm);
}

static void *task_copy(struct arena *arena, const void *item)
{
	const struct task *task = item;
	struct task *copy = arena_take(arena, sizeof(*copy) + strlen(task->comm) + 1);

	*copy = *task;
	copy->comm = memcpy(copy + 1, task->comm, strlen(task->comm) + 1);
	return copy;
}

static bool string_equal(const void *a, const void *b)
{
	return !strcmp(a, b);
}

static void *string_copy(struct arena *arena, const void *item)
{
	size_t size = strlen(item) + 1;

	return memcpy(arena_take(arena, size), item, size);
}

struct catalog *catalog_new(void)
{
	return xcalloc(1, sizeof(struct catalog));
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	table_free(&catalog->funcs);
	table_free(&catalog->stacks);
	table_free(&catalog->tasks);
	table_free(&catalog->strings);
	array_free(&catalog->kept_tasks);
	free(catalog);
}

uint32_t catalog_add_func(struct catalog *catalog, const struct func *func)
{
	static const struct item_type type = { func_equal, func_copy };

	return intern(&catalog->funcs, &type, func,
		      hash_string(hash_string(0, func->module), func->name));
}

uint32_t catalog_add_stack(struct catalog *catalog, const struct stack *stack)
{
	static const struct item_type type = { stack_equal, stack_copy };

	return intern(&catalog->stacks, &type, stack,
		      hash_bytes(stack->cut, stack->frames, frames_size(stack)));
}

uint32_t catalog_add_task(struct catalog *catalog, const struct task *task)
{
	static const struct item_type type = { task_equal, task_copy };

	return intern(&catalog->tasks, &type, task,
		      hash_string((uint64_t)task->key << 32 | task->tid, task->comm));
}

void catalog_keep_task(struct catalog *catalog, uint32_t id)
{
	*array_slot(&catalog->kept_tasks, id) = true;
}

void catalog_sweep_tasks(struct catalog *catalog)
{
	struct table old = catalog->tasks, *tasks = &catalog->tasks;

	*tasks = (struct table){ 0 };
	for (uint32_t id = old.items.count; id; id--) {
		if (*array_slot(&catalog->kept_tasks, id)) {
			array_push(&tasks->vacant, id);
			catalog_add_task(catalog, old.items.items[id - 1]);
		} else if (id < tasks->items.count) {
			array_push(&tasks->vacant, id);
		}
	}
	array_free(&catalog->kept_tasks);
	table_free(&old);
}

uint32_t catalog_add_string(struct catalog *catalog, const char *text)
{
	static const struct item_type type = { string_equal, string_copy };

	return intern(&catalog->strings, &type, text, hash_string(0, text));
}

const struct func *catalog_func(const struct catalog *catalog, uint32_t id)
{
	return catalog->funcs.items.items[id - 1];
}

const struct stack *catalog_stack(const struct catalog *catalog, uint32_t id)
{
	return catalog->stacks.items.items[id - 1];
}

const struct task *catalog_task(const struct catalog *catalog, uint32_t id)
{
	return catalog->tasks.items.items[id - 1];
}

const char *catalog_string(const struct catalog *catalog, uint32_t id)
{
	return catalog->strings.items.items[id - 1];
}

uint32_t catalog_func_count(const struct catalog *catalog)
{
	return catalog->funcs.items.count;
}

uint32_t catalog_stack_count(const struct catalog *catalog)
{
	return catalog->stacks.items.count;
}

uint32_t catalog_task_count(const struct catalog *catalog)
{
	return catalog->tasks.items.count;
}

uint32_t catalog_string_count(const struct catalog *catalog)
{
	return catalog->strings.items.count;
}

const char *catalog_label(const struct catalog *catalog, uint32_t func)
{
	const struct labelled_func *item = catalog->funcs.items.items[func - 1];

	return item->label;
}
