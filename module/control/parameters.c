// SPDX-License-Identifier: GPL-2.0
/* The module parameters that are for tests and for tuning, and that are read while it runs. */
#include <linux/sysfs.h>

#include "core/clock.h"
#include "core/cpu.h"
#include "core/lock.h"
#include "core/pool.h"
#include "core/shadow.h"
#include "core/stack.h"
#include "symbols/label.h"
#include "symbols/layout.h"

static int show_usage(char *text, const struct kernel_param *unused)
{
	unsigned int cursor = 0, taken = 0;
	int length;

	if (mutex_lock_killable(&kt_lock))
		return -EINTR;
	while (kt_shadow_next(&cursor))
		taken++;
	length = sysfs_emit(
		text,
		"shadow_stacks %u\nshadow_stacks_taken %u\nstack_nodes %lu\nlabels %u\nlayouts %u\n",
		kt_pool_total(&kt_shadows), taken, kt_stacks_total(), kt_label_count(),
		kt_layout_count());
	mutex_unlock(&kt_lock);
	return length;
}

static int refuse(const char *text, const struct kernel_param *unused)
{
	return -EPERM;
}

static const struct kernel_param_ops usage_ops = { .set = refuse, .get = show_usage };
module_param_cb(usage, &usage_ops, NULL, 0400);
MODULE_PARM_DESC(usage, "Read-only: the shadow stacks, stack nodes, labels and layouts in memory");

static int show_slow_calls(char *text, const struct kernel_param *unused)
{
	unsigned long count = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		count += data_race(per_cpu(kt_cpus, cpu).slow_calls);
	return sysfs_emit(text, "%lu\n", count);
}

static const struct kernel_param_ops slow_calls_ops = { .set = refuse, .get = show_slow_calls };
module_param_cb(slow_calls, &slow_calls_ops, NULL, 0400);
MODULE_PARM_DESC(slow_calls, "Read-only: the calls that have taken the slow path");

static int set_fast_path(const char *text, const struct kernel_param *param)
{
	int err = param_set_bool(text, param);

	kt_cpu_sync();
	return err;
}

static const struct kernel_param_ops fast_path_ops = { .set = set_fast_path,
						       .get = param_get_bool };
module_param_cb(fast_path, &fast_path_ops, &kt_fast_path_allowed, 0600);
MODULE_PARM_DESC(fast_path, "With N, every call takes the slow path, which records the same (Y)");

static int show_clock(char *text, const struct kernel_param *unused)
{
	static const char *const names[] = {
		[KT_CLOCK_SCHED] = "sched_clock",
		[KT_CLOCK_CYCLES] = "cycles",
		[KT_CLOCK_TIMEKEEPER] = "timekeeper",
	};

	return sysfs_emit(text, "%s\n", names[READ_ONCE(kt_clock_state.source)]);
}

static const struct kernel_param_ops clock_ops = { .set = refuse, .get = show_clock };
module_param_cb(clock, &clock_ops, NULL, 0400);
MODULE_PARM_DESC(clock, "Read-only: where the times of the current or latest session come from");
