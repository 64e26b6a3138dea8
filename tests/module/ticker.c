// SPDX-License-Identifier: GPL-2.0
/* A timer interrupt that keeps calling shape_tick, whatever it interrupts, and counts. */
#include <linux/minmax.h>

#include "shapes.h"
#include "timer.h"

#define MIN_PERIOD_NS 1000

static struct hrtimer ticker;
static u64 period, ticks;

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
	ticks = 0;
	period = max_t(u64, period_ns, MIN_PERIOD_NS);
	hrtimer_start(&ticker, period, HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

/* Returns the number of ticks since the start. */
u64 ticker_stop(u64 unused)
{
	hrtimer_cancel(&ticker);
	return ticks;
}
