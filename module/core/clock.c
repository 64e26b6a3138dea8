// SPDX-License-Identifier: GPL-2.0
/* Chooses the clock's source, and changes it without a jump in time. */
#include <linux/hrtimer.h>
#include <linux/smp.h>
#include <linux/timekeeping.h>

#include "arch.h"
#include "core/clock.h"
#include "core/cpu.h"

#define TOLERANCE (20 * NSEC_PER_USEC)

/* The bounds within which the clock is ahead of the timekeeper's clock. */
struct lead {
	s64 least, most;
};

struct kt_clock_state kt_clock_state __read_mostly;
static struct lead reference;

/* Under kt_lock. */
static bool suspending, left_cycles;

/* The timekeeper's time goes on from where the clock was, so it can take over during a session. */
u64 kt_clock_other(void)
{
	if (READ_ONCE(kt_clock_state.source) == KT_CLOCK_SCHED)
		return sched_clock();
	return ktime_get_raw_fast_ns() + READ_ONCE(reference.least);
}

/* The narrowest of a few, since an interrupt or a hypervisor may come between the readings. */
static struct lead measure(bool cheapest)
{
	struct lead best = { 0, S64_MAX };
	unsigned int tries;

	for (tries = 0; tries < 3; tries++) {
		const u64 before = ktime_get_raw_fast_ns(),
			  own = cheapest ? kt_clock_cheapest() : sched_clock();
		const struct lead lead = { own - ktime_get_raw_fast_ns(), own - before };

		if (lead.most - lead.least < best.most - best.least)
			best = lead;
	}
	return best;
}

static void compare(void *unused)
{
	const s64 tolerance = max_t(s64, TOLERANCE, hrtimer_resolution);
	const struct lead lead = measure(kt_clock_is_cheapest());

	if (lead.least > reference.most + tolerance || lead.most < reference.least - tolerance)
		WRITE_ONCE(kt_clock_state.source, KT_CLOCK_TIMEKEEPER);
}

void kt_clock_compare(const struct cpumask *cpus)
{
	if (READ_ONCE(kt_clock_state.source) == KT_CLOCK_TIMEKEEPER)
		return;
	reference = measure(kt_clock_is_cheapest());
	kt_clock_poll();
	on_each_cpu_mask(cpus, compare, NULL, true);
}

/* Has the counter take over, if the kernel trusts it so far as to keep its own time by it. */
static void try_cycles(void)
{
#ifdef kt_arch_cycles
	const u64 before = KT_ARCH_CYCLES_KHZ ? kt_arch_ordered_cycles() : 0;
	struct system_time_snapshot snapshot = {};

	ktime_get_snapshot_id(CLOCK_MONOTONIC, &snapshot);
	if (suspending || !before || kt_arch_clock_is_unstable() || snapshot.cycles < before ||
	    snapshot.cycles > kt_arch_ordered_cycles())
		return;
	kt_clock_state.scale = div_u64((u64)NSEC_PER_MSEC << 32, KT_ARCH_CYCLES_KHZ);
	WRITE_ONCE(kt_clock_state.offset,
		   kt_clock_state.offset + reference.least - measure(true).least);
	/* No CPU may use the counter with the old offset. */
	kt_cpu_sync();
	WRITE_ONCE(kt_clock_state.source, KT_CLOCK_CYCLES);
#endif
}

void kt_clock_start(void)
{
	WRITE_ONCE(kt_clock_state.source, KT_CLOCK_SCHED);
	reference = measure(false);
	left_cycles = false;
	try_cycles();
	kt_clock_poll();
}

void kt_clock_suspend(bool begin)
{
	suspending = begin;
	if (begin && READ_ONCE(kt_clock_state.source) == KT_CLOCK_CYCLES) {
		reference = measure(true);
		left_cycles = true;
		WRITE_ONCE(kt_clock_state.source, KT_CLOCK_TIMEKEEPER);
	} else if (!begin && left_cycles) {
		left_cycles = false;
		try_cycles();
	}
	kt_cpu_sync();
}
