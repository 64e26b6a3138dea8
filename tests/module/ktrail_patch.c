// SPDX-License-Identifier: GPL-2.0
/* A livepatch of a system call that nothing in a guest needs. */
#include <linux/livepatch.h>
#include <linux/module.h>

#define PATCHED 1234

static long patched_priority_max(const struct pt_regs *regs)
{
	return PATCHED;
}

static struct klp_func functions[] = {
	{ .old_name = "__x64_sys_sched_get_priority_max", .new_func = patched_priority_max },
	{},
};

static struct klp_object objects[] = { { .funcs = functions }, {} };
static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

static int __init patch_init(void)
{
	return klp_enable_patch(&patch);
}

static void __exit patch_exit(void)
{
}

module_init(patch_init);
module_exit(patch_exit);
MODULE_LICENSE("GPL");
MODULE_INFO(livepatch, "Y");
MODULE_DESCRIPTION("A livepatch for ktrail's tests to trace beside");
