// SPDX-License-Identifier: GPL-2.0
/* The tree's words for hand-offs and wake-ups. */
#include "views/tree/link_text.h"

#include "base/units.h"
#include "views/task_text.h"

static void add_task(struct buffer *text, const struct columns *columns, const char *before,
		     uint32_t task)
{
	buffer_puts(text, before);
	task_add_text(text, columns->catalog, task, columns_identify(columns));
}

static void add_via(struct buffer *text, const struct columns *columns,
		    const struct handoff *handoff, bool named)
{
	buffer_puts(text, via_name(handoff->via));
	if (named && handoff->func)
		buffer_printf(text, " %s", catalog_label(columns->catalog, handoff->func));
	if (handoff->batched)
		buffer_puts(text, ", merged into another request");
}

static void add_caller(struct buffer *text, const struct columns *columns,
		       const struct handoff *handoff)
{
	buffer_printf(text, " from %s", catalog_label(columns->catalog, handoff->caller_func));
	add_task(text, columns, " in ", handoff->task);
}

static void add_delay(struct buffer *text, const struct columns *columns,
		      const struct handoff *handoff, const struct call *work)
{
	if (columns_timed(columns))
		buffer_printf(text, ", after %s",
			      format_time(handoff_delay(handoff, work->start)).text);
}

static const char *interrupt_text(enum context context)
{
	return context == CONTEXT_SOFTIRQ ? "a softirq" : "an interrupt";
}

void link_add_handoff(struct buffer *text, const struct columns *columns,
		      const struct handoff *handoff, bool named)
{
	buffer_puts(text, "-> ");
	add_via(text, columns, handoff, named);
}

void link_add_start(struct buffer *text, const struct columns *columns,
		    const struct handoff *handoff, const struct call *work)
{
	add_delay(text, columns, handoff, work);
	buffer_puts(text, ", in ");
	if (work->context == CONTEXT_TASK)
		task_add_text(text, columns->catalog, work->task, false);
	else
		buffer_puts(text, interrupt_text(work->context));
	if (columns_identify(columns))
		buffer_printf(text, " on CPU %u", work->cpu);
}

void link_add_cause(struct buffer *text, const struct columns *columns,
		    const struct handoff *handoff, const struct call *work)
{
	buffer_puts(text, work ? "<- " : "");
	add_via(text, columns, handoff, !work);
	buffer_putc(text, ',');
	add_caller(text, columns, handoff);
	if (work)
		add_delay(text, columns, handoff, work);
}

void link_add_fate(struct buffer *text, const struct columns *columns, enum fate fate,
		   const struct handoff *other)
{
	static const char *const texts[FATE_LIMIT] = {
		[FATE_CANCELLED] = "cancelled",
		[FATE_MERGED] = "merged with the same work",
		[FATE_PENDING] = "still pending at the end",
		[FATE_REPEATS] = "not followed, since it repeats",
		[FATE_UNKNOWN] = "not seen again",
	};

	buffer_printf(text, ": %s", texts[fate]);
	if (other)
		add_caller(text, columns, other);
	else if (fate == FATE_MERGED)
		buffer_puts(text, ", which was waiting already");
}

/* The task that kept the sleeper itself from a CPU for longest, or 0. */
static uint32_t find_rival(const struct offcpu_period *period)
{
	struct wait_part longest = { 0 };

	for (size_t i = 0; i < period->parts.count; i++) {
		const struct wait_part *part = &period->parts.items[i];

		if (part->behind && part->task == period->task && part->ns > longest.ns)
			longest = *part;
	}
	return longest.behind;
}

static void add_waker(struct buffer *text, const struct columns *columns, const struct waker *waker)
{
	uint32_t func = waker_func(columns->catalog, waker);

	buffer_puts(text, ", woken by ");
	if (func)
		buffer_printf(text, "%s in ", catalog_label(columns->catalog, func));
	if (waker->context == CONTEXT_TASK)
		add_task(text, columns, "", waker->task);
	else
		buffer_puts(text, interrupt_text(waker->context));
}

void link_add_wakeup(struct buffer *text, const struct columns *columns,
		     const struct offcpu_period *period)
{
	uint32_t rival = find_rival(period);

	if (period->waker.time)
		add_waker(text, columns, &period->waker);
	if (!columns_timed(columns))
		return;
	if (period->waker.time)
		buffer_printf(text, "; then %s waiting for a CPU",
			      format_time(period_runnable(period)).text);
	if (rival)
		add_task(text, columns, ", behind ", rival);
}
