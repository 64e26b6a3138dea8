// SPDX-License-Identifier: GPL-2.0
/* A timer interrupt that keeps calling shape_tick, whatever it interrupts, and counts. */
#include <linux/minmax.h>

#include "shapes.h"
#include "timer.h"

#define MIN_PERIOD_NS 1000

static struct hrtimer ticker;
static u64 period, ticks, last, longest_gap;

static opaque u64 shape_tock(u64 x)
{
	return x + 1;
}

static opaque u64 shape_tick(u64 x)
{
	return no_tail_call(shape_tock(x));
}

static enum hrtimer_restart tick(struct hrtimer *timer)
{
	const u64 now = ktime_get_ns();

	longest_gap = max(longest_gap, now - last);
	last = now;
	ticks = shape_tick(ticks);
	hrtimer_set_expires(timer, ktime_add_ns(ktime_get(), period));
	return HRTIMER_RESTART;
}

void ticker_init(void)
{
	timer_prepare(&ticker, tick, HRTIMER_MODE_REL_PINNED_HARD);
}

u64 ticker_start(u64 period_ns)
{
	hrtimer_cancel(&ticker);
	ticks = longest_gap = 0;
	last = ktime_get_ns();
	period = max_t(u64, period_ns, MIN_PERIOD_NS);
	hrtimer_start(&ticker, period, HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

/* The longest time between two ticks since the start. Interrupts were never off for longer. */
u64 ticker_gap(u64 unused)
{
	return longest_gap;
}

/* Returns the number of ticks since the start. */
u64 ticker_stop(u64 unused)
{
	hrtimer_cancel(&ticker);
	return ticks;
}
