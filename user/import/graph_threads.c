// SPDX-License-Identifier: GPL-2.0
/* Works out which thread each line of function_graph's text belongs to. */
#include "import/graph_threads.h"

#include "base/alloc.h"

/* Each CPU has an idle task of its own, and all have pid 0. */
static uint64_t pid_key(const struct graph_task *task, uint32_t cpu)
{
	return task->pid ?: (1ULL << 32) + cpu;
}

static struct graph_thread *add_thread(struct graph_threads *threads)
{
	struct graph_thread *thread = xcalloc(1, sizeof(*thread));

	array_push(&threads->all, thread);
	thread->key = threads->all.count;
	thread->task = catalog_add_task(threads->reading->recording->catalog,
					&(struct task){ .key = thread->key, .comm = "" });
	return thread;
}

/* The text has no process ids, so each thread stands as a process of its own. */
static void give_name(struct graph_threads *threads, struct graph_thread *thread,
		      const struct graph_task *name, uint32_t cpu)
{
	struct catalog *catalog = threads->reading->recording->catalog;
	struct task task = { thread->key, name->pid, name->pid };

	if (thread->named && span_is(name->comm, catalog_task(catalog, thread->task)->comm))
		return;
	task.comm = span_string(name->comm, &threads->reading->text);
	thread->task = catalog_add_task(catalog, &task);
	thread->named = true;
	map_set(&threads->by_pid, pid_key(name, cpu), thread->key);
}

static struct graph_thread *find(struct graph_threads *threads, const struct graph_task *name,
				 uint32_t cpu)
{
	uint32_t key = map_get(&threads->by_pid, pid_key(name, cpu));
	struct graph_thread *thread = key ? threads->all.items[key - 1] : add_thread(threads);

	give_name(threads, thread, name, cpu);
	return thread;
}

void graph_threads_survey(struct graph_threads *threads)
{
	struct span text = import_window(threads->reading->stream), whole;

	for (const char *arrow; (arrow = span_find(text, "=>"));) {
		const char *newline = span_last((struct span){ text.start, arrow }, '\n');
		struct graph_line line;
		struct graph_cpu *cpu;

		text.start = newline ? newline + 1 : text.start;
		whole = take_until(&text, '\n');
		take_line_prefix(&whole);
		if (!graph_parse(span_trim(whole), &line) || line.kind != GRAPH_SWITCH)
			continue;
		cpu = array_slot(&threads->cpus, line.cpu);
		if (!cpu->thread) {
			cpu->thread = find(threads, &line.previous, line.cpu);
			cpu->thread->cpu = GRAPH_CPU_LIMIT;
		}
	}
}

struct graph_thread *graph_threads_enter(struct graph_threads *threads,
					 const struct graph_line *line)
{
	struct graph_cpu *cpu = array_slot(&threads->cpus, line->cpu);
	struct graph_thread *before = cpu->thread;

	if (before && !before->named && before->open.count && line->previous.known)
		give_name(threads, before, &line->previous, line->cpu);
	if (line->task.known)
		cpu->thread = find(threads, &line->task, line->cpu);
	else if (!before)
		cpu->thread = add_thread(threads);
	if (before && before != cpu->thread && before->cpu == line->cpu && !before->left_by)
		before->left_by = GRAPH_SWITCH;
	cpu->thread->cpu = line->cpu;
	return cpu->thread;
}

struct graph_thread *graph_threads_adopt(struct graph_threads *threads, struct graph_thread *thread,
					 uint32_t cpu)
{
	struct graph_thread *moved = threads->cpus.items[cpu].thread;

	threads->cpus.items[thread->cpu].thread = moved;
	moved->cpu = thread->cpu;
	moved->left_by = GRAPH_SWITCH;
	/* If tracefs thinks that a named task is still there, it will not say when it is back. */
	if (!moved->named) {
		threads->cpus.items[cpu].thread = thread;
		thread->cpu = cpu;
	}
	return moved;
}

void graph_threads_free(struct graph_threads *threads)
{
	for (size_t i = 0; i < threads->all.count; i++) {
		array_free(&threads->all.items[i]->open);
		graph_closings_free(&threads->all.items[i]->closings);
		free(threads->all.items[i]);
	}
	array_free(&threads->all);
	array_free(&threads->cpus);
	map_free(&threads->by_pid);
}
