/* SPDX-License-Identifier: GPL-2.0 */
/* The one place where the test module sets up a timer, since kernels differ in how. */
#ifndef KTRAIL_TEST_TIMER_H
#define KTRAIL_TEST_TIMER_H

#include <linux/hrtimer.h>

static inline void timer_prepare(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 enum hrtimer_mode mode)
{
	hrtimer_init(timer, CLOCK_MONOTONIC, mode);
	timer->function = function;
}

#endif
