/* SPDX-License-Identifier: GPL-2.0 */
/* The clock of all records and durations, which is the same on every CPU. */
#ifndef KT_CORE_CLOCK_H
#define KT_CORE_CLOCK_H

#include <linux/cpumask.h>
#include <linux/sched/clock.h>

#include "arch.h"

/* The CPUs' own clocks disagree, so the timekeeper's is used, which can be much slower to read. */
extern bool kt_clock_skewed;

u64 kt_clock_from_timekeeper(void);

static __always_inline u64 kt_clock(void)
{
	return unlikely(READ_ONCE(kt_clock_skewed)) ? kt_clock_from_timekeeper() : sched_clock();
}

/* Never negative, though the clocks of two CPUs may differ by a little. */
static __always_inline u64 kt_duration(u64 start, u64 end)
{
	return max_t(s64, end - start, 0);
}

/* The kernel may stop trusting the CPUs' clocks at any time, and tells no module. */
static inline void kt_clock_poll(void)
{
	if (unlikely(kt_arch_clock_is_unstable()) && !READ_ONCE(kt_clock_skewed))
		WRITE_ONCE(kt_clock_skewed, true);
}

/* Under kt_lock. The second interrupts @cpus, to compare their clocks with this one's. */
void kt_clock_start(void);
void kt_clock_compare(const struct cpumask *cpus);

#endif
