// SPDX-License-Identifier: GPL-2.0
/*
 * Sets ftrace's filter on 5.18 and later. All rules share one ftrace_ops, since a second on the same
 * function would make ftrace walk its list of them at each call.
 */
#include "compat/ftrace.h"

static struct ftrace_ops ops;
static bool registered;

int kt_ftrace_set_sites(ftrace_func_t callback, const void *trampoline, unsigned long *sites,
			unsigned int count)
{
	int err = ftrace_set_filter_ips(&ops, sites, count, 0, 1);

	if (err || registered)
		return err;
	ops.func = callback;
	ops.trampoline = (unsigned long)trampoline;
	ops.flags |= KT_FTRACE_FLAGS;
	err = register_ftrace_function(&ops);
	registered = !err;
	if (err)
		kt_ftrace_reset(&ops);
	return err;
}

/* An empty filter would hook everything, so the ops goes before its last address does. */
void kt_ftrace_clear(void)
{
	if (!registered)
		return;
	WARN_ON_ONCE(unregister_ftrace_function(&ops));
	kt_ftrace_reset(&ops);
	registered = false;
}

int kt_ftrace_check_sites(struct ftrace_ops *spare, unsigned long *sites, unsigned int count)
{
	return ftrace_set_filter_ips(spare, sites, count, 0, 1);
}
