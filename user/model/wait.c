// SPDX-License-Identifier: GPL-2.0
/* A time that a task spent off the CPU, and what explains it. */
#include "model/wait.h"

#include <fnmatch.h>

void period_explain(struct offcpu_period *period, const struct event *event)
{
	if (event->kind == EVENT_WOKEN)
		period->waker = (struct waker){ event->time, event->task, event->stack, event->cpu,
						event->context };
	else if (event->kind == EVENT_WAIT_PART)
		array_push(&period->parts, (struct wait_part){ event->weight, event->task,
							       event->stack, 0, event->state });
	else if (period->parts.count)
		array_last(&period->parts)->behind = event->task;
}

uint64_t period_runnable(const struct offcpu_period *period)
{
	uint64_t end = period->start + period->duration;

	return MIN(period->duration, end - MIN(end, period->waker.time));
}

uint64_t wait_parts_fit(wait_part_array *parts, uint64_t whole)
{
	unsigned __int128 sum = 0;

	for (size_t i = 0; i < parts->count; i++)
		sum += parts->items[i].ns;
	for (size_t i = 0; i < parts->count; i++) {
		uint64_t ns = parts->items[i].ns;

		if (sum > whole)
			parts->items[i].ns = (unsigned __int128)ns * whole / sum;
		whole -= parts->items[i].ns;
		sum -= ns;
	}
	return whole;
}

static bool is_scheduler(const char *name)
{
	static const char *const patterns[] = {
		"schedule",
		"schedule_timeout*",
		"schedule_hrtimeout*",
		"schedule_preempt_*",
		"io_schedule*",
		"preempt_schedule*",
		"cond_resched*",
		"traceiter_*",
		"*wake_up*",
		"ttwu_*",
		"*wake*_function",
		"complete",
		"complete_all",
		"complete_with_*",
		"complete_on_*",
		"rt_mutex_schedule",
		"dynamic_cond_resched",
		"pollwake",
		"ep_poll_callback",
		"folio_wake*",
		"bit_wait*",
		"*wait_on_bit*",
		"folio_wait_bit*",
	};
	char bare[64];

	/* Without leading underscores, or a suffix such as ".isra.0". */
	name += strspn(name, "_");
	*(char *)mempcpy(bare, name, MIN(strcspn(name, "."), sizeof(bare) - 1)) = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], bare, 0))
			return true;
	return false;
}

uint32_t stack_scheduler_frames(const struct catalog *catalog, const struct stack *stack)
{
	uint32_t count = 0;

	while (count + 1 < stack->count &&
	       is_scheduler(catalog_func(catalog, stack->frames[count].func)->name))
		count++;
	return count;
}

uint32_t waker_func(const struct catalog *catalog, const struct waker *waker)
{
	const struct stack *stack = waker->stack ? catalog_stack(catalog, waker->stack) : NULL;

	return stack && stack->count ? stack->frames[stack_scheduler_frames(catalog, stack)].func :
				       0;
}

const char *wait_state_name(enum wait_state state)
{
	static const char *const names[WAIT_STATES] = { "running", "runnable", "timer", "device",
							"unknown" };

	return names[state];
}
