/* SPDX-License-Identifier: GPL-2.0 */
/* The clock of all records and durations, in ns. It is the same on every CPU. */
#ifndef KT_CORE_CLOCK_H
#define KT_CORE_CLOCK_H

#include <linux/math64.h>
#include <linux/sched/clock.h>

#include "arch.h"

enum kt_clock_source {
	KT_CLOCK_SCHED,
	KT_CLOCK_CYCLES, /* the CPU's counter, read directly */
	KT_CLOCK_TIMEKEEPER, /* for CPUs that disagree; it can be much slower to read */
};

struct kt_clock_state {
	u64 scale; /* ns per cycle, times 2^32 */
	u64 offset;
	enum kt_clock_source source;
};

extern struct kt_clock_state kt_clock_state;

/* The source that costs least on this architecture, and how to read it while it is in use. */
#ifdef kt_arch_cycles
#define KT_CLOCK_CHEAPEST KT_CLOCK_CYCLES
static __always_inline u64 kt_clock_cheapest(void)
{
	return mul_u64_u64_shr(kt_arch_cycles(), kt_clock_state.scale, 32) +
	       READ_ONCE(kt_clock_state.offset);
}
#else
#define KT_CLOCK_CHEAPEST KT_CLOCK_SCHED
#define kt_clock_cheapest sched_clock
#endif

u64 kt_clock_other(void);

static __always_inline bool kt_clock_is_cheapest(void)
{
	return READ_ONCE(kt_clock_state.source) == KT_CLOCK_CHEAPEST;
}

static __always_inline u64 kt_clock(void)
{
	return likely(kt_clock_is_cheapest()) ? kt_clock_cheapest() : kt_clock_other();
}

/* Never negative, though the clocks of two CPUs may differ by a little. */
static __always_inline u64 kt_duration(u64 start, u64 end)
{
	return max_t(s64, end - start, 0);
}

/* The kernel may stop trusting the CPUs' clocks at any time, and tells no module. */
static inline void kt_clock_poll(void)
{
	if (unlikely(kt_arch_clock_is_unstable()) &&
	    READ_ONCE(kt_clock_state.source) != KT_CLOCK_TIMEKEEPER)
		WRITE_ONCE(kt_clock_state.source, KT_CLOCK_TIMEKEEPER);
}

/* Under kt_lock. The second interrupts @cpus, to compare their clocks with this one's. */
void kt_clock_start(void);
void kt_clock_compare(const struct cpumask *cpus);
/* Likewise, before and after a suspend or a hibernation, which may reset the counter. */
void kt_clock_suspend(bool begin);

#endif
