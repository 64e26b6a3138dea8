// SPDX-License-Identifier: GPL-2.0
/* Puts stacks together from parts, innermost first. */
#include "capture/profile/frames.h"

static void push_mark(struct frames *frames, const char *name)
{
	struct func mark = { name, "", SPACE_MARK };

	array_push(&frames->all, (struct frame){ catalog_add_func(frames->catalog, &mark) });
}

static void mark_cut(struct frames *frames)
{
	if (frames->cut)
		push_mark(frames, "[cut]");
	frames->cut = false;
}

void frames_add_mark(struct frames *frames, const char *name)
{
	mark_cut(frames);
	push_mark(frames, name);
}

void frames_add_foreign(struct frames *frames, const struct catalog *other, uint32_t id)
{
	struct catalog *own = frames->catalog;
	const struct stack *stack;

	if (!id)
		return;
	stack = catalog_stack(other, id);
	mark_cut(frames);
	for (uint32_t i = 0; i < stack->count; i++) {
		struct frame frame = stack->frames[i];

		if (other != own)
			frame.func = catalog_add_func(own, catalog_func(other, frame.func));
		if (other != own && frame.file)
			frame.file = catalog_add_string(own, catalog_string(other, frame.file));
		array_push(&frames->all, frame);
	}
	frames->cut = stack->cut;
}

void frames_add_stack(struct frames *frames, uint32_t stack)
{
	frames_add_foreign(frames, frames->catalog, stack);
}

void frames_reverse(struct frames *frames)
{
	mark_cut(frames);
	for (size_t low = 0, high = frames->all.count; low + 1 < high; low++, high--) {
		struct frame frame = frames->all.items[low];

		frames->all.items[low] = frames->all.items[high - 1];
		frames->all.items[high - 1] = frame;
	}
}

uint32_t frames_finish(struct frames *frames)
{
	struct stack stack = { frames->all.items, frames->all.count, frames->cut };

	frames->all.count = 0;
	frames->cut = false;
	return stack.count || stack.cut ? catalog_add_stack(frames->catalog, &stack) : 0;
}

void frames_release(struct frames *frames)
{
	array_free(&frames->all);
}
