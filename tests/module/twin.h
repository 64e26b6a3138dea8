/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The body of two modules that both define `work`, in the same layout, so that one can load where
 * the other was. Loading calls twin_probe once, which fails with the parameter `fail`; writing N to
 * the parameter `call` calls work N times.
 */
#include <linux/module.h>

#include "shapes.h"

static opaque u64 work(u64 x)
{
	return effectful(x + 1);
}

static opaque int TWIN_CALLER(const char *text, const struct kernel_param *param)
{
	unsigned int count, done = 0;
	int err = kstrtouint(text, 0, &count);

	while (!err && done < count)
		done = work(done);
	return err;
}

static const struct kernel_param_ops call_ops = { .set = TWIN_CALLER };
module_param_cb(call, &call_ops, NULL, 0200);

static bool fail;
module_param(fail, bool, 0);

static opaque int twin_probe(void)
{
	return fail ? -ENODEV : 0;
}

static opaque int __init twin_init(void)
{
	return no_tail_call(twin_probe());
}

static void __exit twin_exit(void)
{
}

module_init(twin_init);
module_exit(twin_exit);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("One of two modules with the same function names, for ktrail's tests");
