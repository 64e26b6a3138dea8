// SPDX-License-Identifier: GPL-2.0
/*
 * Filters before 5.18, which take one address at a time and are copied whole for each.
 *
 * Changing a live filter that way would patch the kernel once per address, and drop calls
 * meanwhile. So a spare ops gets the new filter and takes over. For a moment both are called.
 */
#include "compat/ftrace.h"

#if !defined(CONFIG_X86_64)
#error "on this architecture, ktrail needs Linux 6.1 or later"
#endif

/* The copying grows with the square. Past this, all is hooked and the hook table chooses. */
#define MOST_SITES 1000

static struct ftrace_ops both[2], *current_ops;
static ftrace_func_t receiver;

/* ftrace fills in ss for each call and never reads it, so it can say that one ops has been here. */
static void relay(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		  struct ftrace_regs *fregs)
{
	struct pt_regs *regs = kt_ftrace_pt_regs(fregs);

	if (!regs->ss)
		return;
	regs->ss = 0;
	receiver(ip, parent_ip, ops, fregs);
}

int kt_ftrace_set_sites(ftrace_func_t callback, const void *trampoline, unsigned long *sites,
			unsigned int count)
{
	struct ftrace_ops *ops = &both[current_ops == both];
	unsigned int i;
	int err = 0;

	for (i = 0; count <= MOST_SITES && i < count && !err; i++)
		err = ftrace_set_filter_ip(ops, sites[i], 0, 0);
	receiver = callback;
	ops->func = relay;
	ops->flags |= KT_FTRACE_FLAGS | FTRACE_OPS_FL_SAVE_REGS;
	err = err ?: register_ftrace_function(ops);
	if (err) {
		kt_ftrace_reset(ops);
		return err;
	}
	kt_ftrace_clear();
	current_ops = ops;
	return 0;
}

void kt_ftrace_clear(void)
{
	if (!current_ops)
		return;
	WARN_ON_ONCE(unregister_ftrace_function(current_ops));
	kt_ftrace_reset(current_ops);
	current_ops = NULL;
}

/* Removing from an empty filter fails in one way for a site and in another for anything else. */
int kt_ftrace_check_sites(struct ftrace_ops *spare, unsigned long *sites, unsigned int count)
{
	int err = -ENOENT;

	while (count && err == -ENOENT)
		err = ftrace_set_filter_ip(spare, sites[--count], 1, 1);
	return err == -ENOENT ? 0 : err;
}
