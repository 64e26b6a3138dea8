/* SPDX-License-Identifier: GPL-2.0 */
/* How the test module sleeps, and sets up timers and workers, on every kernel. */
#ifndef KTRAIL_TEST_TIMER_H
#define KTRAIL_TEST_TIMER_H

#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/version.h>

/*
 * Returns the nanoseconds that have passed. msleep() counts from jiffies, which fall behind while
 * the host holds up the CPU that advances them, so by itself it can end early.
 */
static __always_inline u64 sleep_at_least(unsigned int ms)
{
	u64 start = ktime_get_mono_fast_ns(), spent;

	msleep(ms);
	do
		spent = ktime_get_mono_fast_ns() - start;
	while (spent < (u64)ms * NSEC_PER_MSEC);
	return spent;
}

static inline void timer_prepare(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 enum hrtimer_mode mode)
{
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 15, 0)
	hrtimer_setup(timer, function, CLOCK_MONOTONIC, mode);
#else
	hrtimer_init(timer, CLOCK_MONOTONIC, mode);
	timer->function = function;
#endif
}

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 14, 0)
#define timer_stop timer_delete_sync
#define worker_start(name) kthread_run_worker(0, name)
#else
#define timer_stop del_timer_sync
#define worker_start(name) kthread_create_worker(0, name)
#endif

#endif
