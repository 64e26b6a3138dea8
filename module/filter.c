// SPDX-License-Identifier: GPL-2.0
/* One ftrace_ops for all rules: a second on the same function would force ftrace's slow path. */
#include "call.h"
#include "filter.h"

static struct ftrace_ops ops;
static bool registered;

/* ftrace leaves the freed filter in the ops, and would free it again. */
static void reset(void)
{
	ftrace_free_filter(&ops);
	memset(&ops, 0, sizeof(ops));
}

int kt_filter_set(unsigned long *sites, unsigned int count)
{
	int err = ftrace_set_filter_ips(&ops, sites, count, 0, 1);

	if (err || registered)
		return err;
	ops.func = kt_call_enter;
	ops.flags |= KT_FTRACE_FLAGS;
	err = register_ftrace_function(&ops);
	registered = !err;
	if (err)
		reset();
	return err;
}

/* An empty filter would hook everything, so the ops goes before its last address does. */
void kt_filter_clear(void)
{
	if (!registered)
		return;
	WARN_ON_ONCE(unregister_ftrace_function(&ops));
	reset();
	registered = false;
}

int kt_filter_check(struct ftrace_ops *spare, unsigned long *sites, unsigned int count)
{
	return ftrace_set_filter_ips(spare, sites, count, 0, 1);
}
