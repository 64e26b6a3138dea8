// SPDX-License-Identifier: GPL-2.0
/* Makes one stack of the parts that the module gives for an occurrence. */
#include "capture/profile/composer.h"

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

static bool is_allocated_by(const struct composer *composer, const struct occurrence *occurrence,
			    const char *const *patterns)
{
	const struct catalog *catalog = composer->frames.catalog;
	const struct stack *stack;

	if (!occurrence->party.kernel_stack)
		return false;
	stack = catalog_stack(catalog, occurrence->party.kernel_stack);
	for (uint32_t i = 0, depth = 0; i < stack->count && depth < ALLOCATOR_DEPTH;
	     depth += !stack->frames[i++].inlined)
		if (is_one_of(name_at(catalog, stack, i), patterns))
			return true;
	return false;
}

bool compose_is_for_slab(const struct composer *composer, const struct occurrence *occurrence)
{
	static const char *const slab[] = {
		"allocate_slab*",  "alloc_slab_page*", "new_slab*", "___slab_alloc*",
		"*kmalloc_large*", "kmalloc_order*",   NULL
	};

	return occurrence->flags & KTRAIL_KEY_PAGES && is_allocated_by(composer, occurrence, slab);
}

/* A slab cache's flags are private to the allocator, so these are known by who fills them. */
bool compose_is_for_cache(const struct composer *composer, const struct occurrence *occurrence)
{
	static const char *const caches[] = { "__d_alloc*",
					      "alloc_inode*",
					      "alloc_buffer_head*",
					      "__filemap_add_folio*",
					      "shmem_add_to_page_cache*",
					      "__add_to_page_cache_locked*",
					      "*es_insert_extent*",
					      "memcg_list_lru_alloc*",
					      NULL };

	return is_allocated_by(composer, occurrence, caches);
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

static uint32_t join(struct composer *composer, const struct party *party)
{
	struct frames *frames = &composer->frames;
	enum stacks sides = composer->plan->stack.stacks;
	uint64_t key = (uint64_t)party->kernel_stack << 32 | party->user_stack;
	uint32_t id = map_get(&composer->joined, key);

	if (id)
		return id;
	if (party->kernel_stack && sides != STACKS_USER)
		frames_add_stack(frames, without_tracepoint(frames->catalog, party->kernel_stack));
	frames_add_stack(frames, party->user_stack);
	if (!frames->all.count && !frames->cut)
		frames_add_mark(frames, sides == STACKS_USER ? "[kernel]" : "[unknown]");
	id = frames_finish(frames);
	map_set(&composer->joined, key, id);
	return id;
}

static const char *comm_of(const struct composer *composer, const struct party *party)
{
	return party->task ? catalog_task(composer->frames.catalog, party->task)->comm :
			     "[unknown]";
}

/* The waker's stack, with the name of whom it woke on top. */
static void compose_wakeup(struct composer *composer, const struct occurrence *occurrence,
			   struct event *sample)
{
	struct frames *frames = &composer->frames;
	uint32_t waker = occurrence->waker.task ? join(composer, &occurrence->waker) : 0;

	frames_add_mark(frames, waker ? comm_of(composer, &occurrence->party) : "[not woken]");
	frames_add_stack(frames, waker);
	sample->stack = frames_finish(frames);
	sample->task = occurrence->waker.task ?: sample->task;
}

/* The waker hangs upside down above the sleeper, so that the two meet where they met. */
static void compose_offwake(struct composer *composer, const struct occurrence *occurrence,
			    struct event *sample)
{
	struct frames *frames = &composer->frames;
	uint32_t sleeper = join(composer, &occurrence->party);

	if (occurrence->waker.task) {
		frames_add_stack(frames, join(composer, &occurrence->waker));
		frames_add_mark(frames, comm_of(composer, &occurrence->waker));
		frames_reverse(frames);
		frames_add_mark(frames, "--");
	}
	frames_add_stack(frames, sleeper);
	sample->stack = frames_finish(frames);
}

static uint32_t compose_runnable(struct composer *composer, uint32_t sleeper)
{
	uint32_t id = map_get(&composer->runnable, sleeper);

	if (id)
		return id;
	frames_add_mark(&composer->frames, "[runnable]");
	frames_add_stack(&composer->frames, sleeper);
	id = frames_finish(&composer->frames);
	map_set(&composer->runnable, sleeper, id);
	return id;
}

void compose(struct composer *composer, const struct occurrence *occurrence, struct event *sample)
{
	struct frames *frames = &composer->frames;

	sample->task =
		occurrence->party.task ?:
			catalog_add_task(frames->catalog, &(struct task){ .comm = "[unknown]" });
	if (occurrence->flags & KTRAIL_KEY_OVERFLOW) {
		frames_add_mark(frames, "[overflow]");
		sample->stack = frames_finish(frames);
	} else if (composer->plan->rule.profile == KTRAIL_PROFILE_WAKEUP) {
		compose_wakeup(composer, occurrence, sample);
	} else if (composer->plan->rule.profile == KTRAIL_PROFILE_OFFWAKE) {
		compose_offwake(composer, occurrence, sample);
	} else if (occurrence->flags & KTRAIL_KEY_RUNNABLE) {
		sample->stack = compose_runnable(composer, join(composer, &occurrence->party));
	} else {
		sample->stack = join(composer, &occurrence->party);
	}
}

void composer_release(struct composer *composer)
{
	frames_release(&composer->frames);
	map_free(&composer->joined);
	map_free(&composer->runnable);
}
