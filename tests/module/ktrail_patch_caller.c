// SPDX-License-Identifier: GPL-2.0
/* A livepatch of one of ktrail_test's ways to a shape, which then does nothing. */
#include <linux/livepatch.h>
#include <linux/module.h>

#include "shapes.h"

static char *function = "path_left";
module_param(function, charp, 0);

static int patched_path(struct job *job)
{
	return 0;
}

static struct klp_func functions[] = { { .new_func = patched_path }, {} };
static struct klp_object objects[] = { { .name = "ktrail_test", .funcs = functions }, {} };
static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

static int __init patch_init(void)
{
	functions[0].old_name = function;
	return klp_enable_patch(&patch);
}

static void __exit patch_exit(void)
{
}

module_init(patch_init);
module_exit(patch_exit);
MODULE_LICENSE("GPL");
MODULE_INFO(livepatch, "Y");
MODULE_DESCRIPTION("A livepatch that must wait for the tasks in one function, and for no others");
