/* SPDX-License-Identifier: GPL-2.0 */
/* Has ftrace call one callback at a set of sites, on any kernel. Under kt_lock. */
#ifndef KT_COMPAT_FTRACE_H
#define KT_COMPAT_FTRACE_H

#include "compat/compat.h"

/* ftrace leaves the freed filter in the ops, and would free it again. */
static inline void kt_ftrace_reset(struct ftrace_ops *ops)
{
	ftrace_free_filter(ops);
	memset(ops, 0, sizeof(*ops));
}

/*
 * All or nothing, and a site that stays in the set misses no call. Other sites may be hooked too.
 * A site that no other tracer shares may call @trampoline, if there is one, in place of ftrace's.
 * -EBUSY means kernel.ftrace_enabled=0.
 */
int kt_ftrace_set_sites(ftrace_func_t callback, const void *trampoline, unsigned long *sites,
			unsigned int count);
void kt_ftrace_clear(void);

/* -EINVAL unless ftrace knows all of @sites. It changes the filter of @spare, which is never used. */
int kt_ftrace_check_sites(struct ftrace_ops *spare, unsigned long *sites, unsigned int count);

#endif
