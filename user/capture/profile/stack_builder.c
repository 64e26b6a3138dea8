// SPDX-License-Identifier: GPL-2.0
/* Joins a raw sample's kernel, user and waker stacks into the one stack of a sample. */
#include "capture/profile/stack_builder.h"

#include <fnmatch.h>

/* Deeper frames may be those of code that an interrupt has landed on. */
#define ALLOCATOR_DEPTH 8

static bool is_one_of(const char *name, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, name, 0))
		patterns++;
	return *patterns;
}

static const char *name_at(const struct catalog *catalog, const struct stack *stack, uint32_t index)
{
	return catalog_func(catalog, stack->frames[index].func)->name;
}

static bool is_allocated_by(const struct stack_builder *builder,
			    const struct raw_sample *raw_sample, const char *const *patterns)
{
	const struct catalog *catalog = builder->frames.catalog;
	const struct stack *stack;

	if (!raw_sample->own.kernel_stack)
		return false;
	stack = catalog_stack(catalog, raw_sample->own.kernel_stack);
	for (uint32_t i = 0, depth = 0; i < stack->count && depth < ALLOCATOR_DEPTH;
	     depth += !stack->frames[i++].inlined)
		if (is_one_of(name_at(catalog, stack, i), patterns))
			return true;
	return false;
}

bool stack_builder_is_for_slab(const struct stack_builder *builder,
			       const struct raw_sample *raw_sample)
{
	static const char *const slab[] = {
		"allocate_slab*",  "alloc_slab_page*", "new_slab*", "___slab_alloc*",
		"*kmalloc_large*", "kmalloc_order*",   NULL
	};

	return raw_sample->flags & KTRAIL_KEY_PAGES && is_allocated_by(builder, raw_sample, slab);
}

/* A slab cache's flags are private to the allocator, so these are known by who fills them. */
bool stack_builder_is_for_cache(const struct stack_builder *builder,
				const struct raw_sample *raw_sample)
{
	static const char *const caches[] = { "__d_alloc*",
					      "alloc_inode*",
					      "alloc_buffer_head*",
					      "__filemap_add_folio*",
					      "shmem_add_to_page_cache*",
					      "shmem_get*_gfp*", /* where that is inlined */
					      "__add_to_page_cache_locked*",
					      "*es_insert_extent*",
					      "memcg_list_lru_alloc*",
					      NULL };

	return is_allocated_by(builder, raw_sample, caches);
}

static uint32_t without_tracepoint(struct catalog *catalog, uint32_t id)
{
	static const char *const tracing[] = { "__traceiter_*", "trace_*", "__do_trace_*", NULL };
	struct stack stack = *catalog_stack(catalog, id);

	while (stack.count && is_one_of(name_at(catalog, &stack, 0), tracing)) {
		stack.frames++;
		stack.count--;
	}
	return catalog_add_stack(catalog, &stack);
}

static uint32_t join(struct stack_builder *builder, const struct task_stacks *task_stacks)
{
	struct frames *frames = &builder->frames;
	enum stacks sides = builder->plan->stack.stacks;
	uint64_t key = (uint64_t)task_stacks->kernel_stack << 32 | task_stacks->user_stack;
	uint32_t id = map_get(&builder->joined, key);

	if (id)
		return id;
	if (task_stacks->kernel_stack && sides != STACKS_USER)
		frames_add_stack(frames,
				 without_tracepoint(frames->catalog, task_stacks->kernel_stack));
	frames_add_stack(frames, task_stacks->user_stack);
	if (!frames->all.count && !frames->cut)
		frames_add_mark(frames, sides == STACKS_USER ? "[kernel]" : "[unknown]");
	id = frames_finish(frames);
	map_set(&builder->joined, key, id);
	return id;
}

static const char *comm_of(const struct stack_builder *builder,
			   const struct task_stacks *task_stacks)
{
	return task_stacks->task ? catalog_task(builder->frames.catalog, task_stacks->task)->comm :
				   "[unknown]";
}

/* The waker's stack, with the name of the woken task on top. */
static void join_wakeup(struct stack_builder *builder, const struct raw_sample *raw_sample,
			struct event *sample)
{
	struct frames *frames = &builder->frames;
	uint32_t waker = raw_sample->waker.task ? join(builder, &raw_sample->waker) : 0;

	frames_add_mark(frames, waker ? comm_of(builder, &raw_sample->own) : "[not woken]");
	frames_add_stack(frames, waker);
	sample->stack = frames_finish(frames);
	sample->task = raw_sample->waker.task ?: sample->task;
}

/* The waker hangs upside down above the sleeper, so that the two stacks meet at the wake-up. */
static void join_offwake(struct stack_builder *builder, const struct raw_sample *raw_sample,
			 struct event *sample)
{
	struct frames *frames = &builder->frames;
	uint32_t sleeper = join(builder, &raw_sample->own);

	if (raw_sample->waker.task) {
		frames_add_stack(frames, join(builder, &raw_sample->waker));
		frames_add_mark(frames, comm_of(builder, &raw_sample->waker));
		frames_reverse(frames);
		frames_add_mark(frames, "--");
	}
	frames_add_stack(frames, sleeper);
	sample->stack = frames_finish(frames);
}

static uint32_t join_runnable(struct stack_builder *builder, uint32_t sleeper)
{
	uint32_t id = map_get(&builder->runnable, sleeper);

	if (id)
		return id;
	frames_add_mark(&builder->frames, "[runnable]");
	frames_add_stack(&builder->frames, sleeper);
	id = frames_finish(&builder->frames);
	map_set(&builder->runnable, sleeper, id);
	return id;
}

void stack_builder_join(struct stack_builder *builder, const struct raw_sample *raw_sample,
			struct event *sample)
{
	struct frames *frames = &builder->frames;

	sample->task =
		raw_sample->own.task ?:
			catalog_add_task(frames->catalog, &(struct task){ .comm = "[unknown]" });
	if (raw_sample->flags & KTRAIL_KEY_OVERFLOW) {
		frames_add_mark(frames, "[overflow]");
		sample->stack = frames_finish(frames);
	} else if (builder->plan->rule.profile == KTRAIL_PROFILE_WAKEUP) {
		join_wakeup(builder, raw_sample, sample);
	} else if (builder->plan->rule.profile == KTRAIL_PROFILE_OFFWAKE) {
		join_offwake(builder, raw_sample, sample);
	} else if (raw_sample->flags & KTRAIL_KEY_RUNNABLE) {
		sample->stack = join_runnable(builder, join(builder, &raw_sample->own));
	} else {
		sample->stack = join(builder, &raw_sample->own);
	}
}

void stack_builder_release(struct stack_builder *builder)
{
	frames_release(&builder->frames);
	map_free(&builder->joined);
	map_free(&builder->runnable);
}
