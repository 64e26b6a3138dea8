// SPDX-License-Identifier: GPL-2.0
/* While it is loaded, a CPU on its way up pauses where it is prepared, but does not run yet. */
#include <linux/cpuhotplug.h>
#include <linux/delay.h>
#include <linux/module.h>

#define PAUSE_MS 400

static int state;

static int pause_cpu(unsigned int cpu)
{
	msleep(PAUSE_MS);
	return 0;
}

static int __init slow_cpu_init(void)
{
	state = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "ktrail/slow", pause_cpu, NULL);
	return state < 0 ? state : 0;
}

static void __exit slow_cpu_exit(void)
{
	cpuhp_remove_state_nocalls(state);
}

module_init(slow_cpu_init);
module_exit(slow_cpu_exit);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Slows down CPUs that come online, for ktrail's tests");
