// SPDX-License-Identifier: GPL-2.0
/* /sys/module/ktrail/parameters/usage: what the pools hold at the moment. */
#include <linux/sysfs.h>

#include "core/lock.h"
#include "core/pool.h"
#include "core/shadow.h"
#include "core/stack.h"
#include "symbols/label.h"

static int show(char *text, const struct kernel_param *unused)
{
	unsigned int cursor = 0, taken = 0;
	int length;

	if (mutex_lock_killable(&kt_lock))
		return -EINTR;
	while (kt_shadow_next(&cursor))
		taken++;
	length = sysfs_emit(
		text, "shadow_stacks %u\nshadow_stacks_taken %u\nstack_nodes %lu\nlabels %u\n",
		kt_pool_total(&kt_shadows), taken, kt_stacks_total(), kt_label_count());
	mutex_unlock(&kt_lock);
	return length;
}

static int refuse(const char *text, const struct kernel_param *unused)
{
	return -EPERM;
}

static const struct kernel_param_ops ops = { .set = refuse, .get = show };
module_param_cb(usage, &ops, NULL, 0400);
MODULE_PARM_DESC(usage, "Read-only: the shadow stacks, stack nodes and labels that take memory");
