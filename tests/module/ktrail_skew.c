// SPDX-License-Identifier: GPL-2.0
/* Puts one CPU's sched_clock() ahead of the others', as a TSC that is out of step would. */
#include <linux/module.h>
#include <linux/smp.h>
#include <asm/timer.h>
#include <asm/tsc.h>

static unsigned long scale;
module_param(scale, ulong, 0);
MODULE_PARM_DESC(scale, "The address of the kernel's per-CPU cyc2ns");

static unsigned int cpu, ms;
module_param(cpu, uint, 0);
module_param(ms, uint, 0);

static bool announce;
module_param(announce, bool, 0);
MODULE_PARM_DESC(announce, "Also tell the kernel that the TSC is unstable");

/* It starts with two copies of the scale. */
static void advance(void *unused)
{
	struct cyc2ns_data *copies = this_cpu_ptr((struct cyc2ns_data __percpu *)scale);

	copies[0].cyc2ns_offset += (u64)ms * NSEC_PER_MSEC;
	copies[1].cyc2ns_offset += (u64)ms * NSEC_PER_MSEC;
}

static int __init skew_init(void)
{
	if (announce)
		mark_tsc_unstable("a test");
	return scale ? smp_call_function_single(cpu, advance, NULL, true) : 0;
}

static void __exit skew_exit(void)
{
}

module_init(skew_init);
module_exit(skew_exit);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("A CPU whose clock is ahead, for ktrail's tests");
