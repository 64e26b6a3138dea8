// SPDX-License-Identifier: GPL-2.0
/* Chooses between sched_clock(), which is quick but each CPU's own, and the timekeeper's clock. */
#include <linux/hrtimer.h>
#include <linux/smp.h>
#include <linux/timekeeping.h>

#include "core/clock.h"

#define TOLERANCE (20 * NSEC_PER_USEC)

/* The bounds within which sched_clock() is ahead of the timekeeper's clock. */
struct lead {
	s64 least, most;
};

bool kt_clock_skewed;
static struct lead reference;

/* It goes on from where sched_clock() was, so the change can be made during a session. */
u64 kt_clock_from_timekeeper(void)
{
	return ktime_get_raw_fast_ns() + READ_ONCE(reference.least);
}

/* The narrowest of a few, since an interrupt or a hypervisor may come between the readings. */
static struct lead measure(void)
{
	struct lead best = { 0, S64_MAX };
	unsigned int tries;

	for (tries = 0; tries < 3; tries++) {
		const u64 before = ktime_get_raw_fast_ns(), own = sched_clock();
		const struct lead lead = { own - ktime_get_raw_fast_ns(), own - before };

		if (lead.most - lead.least < best.most - best.least)
			best = lead;
	}
	return best;
}

static void compare(void *unused)
{
	const s64 tolerance = max_t(s64, TOLERANCE, hrtimer_resolution);
	const struct lead lead = measure();

	if (lead.least > reference.most + tolerance || lead.most < reference.least - tolerance)
		WRITE_ONCE(kt_clock_skewed, true);
}

void kt_clock_compare(const struct cpumask *cpus)
{
	if (kt_clock_skewed)
		return;
	reference = measure();
	kt_clock_poll();
	on_each_cpu_mask(cpus, compare, NULL, true);
}

void kt_clock_start(void)
{
	WRITE_ONCE(kt_clock_skewed, false);
	kt_clock_compare(cpu_none_mask);
}
