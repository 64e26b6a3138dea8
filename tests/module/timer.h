/* SPDX-License-Identifier: GPL-2.0 */
/* The one place where the test module sets up timers and workers, since kernels differ in how. */
#ifndef KTRAIL_TEST_TIMER_H
#define KTRAIL_TEST_TIMER_H

#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/version.h>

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
