/* SPDX-License-Identifier: GPL-2.0 */
/* What all sessions share, which exists only while there is one, and the lock over all control. */
#ifndef KT_CORE_LOCK_H
#define KT_CORE_LOCK_H

#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/netlink.h>

/* Taken before the CPU hotplug lock and ftrace's locks; never under mmap_lock. */
extern struct mutex kt_lock;

int kt_tracing_get(void);
void kt_tracing_put(void);
void kt_tracing_retire_if_unused(void); /* no task has a shadow stack that nobody needs */
void kt_tracing_exit(void);

bool kt_locked_down(void);

/* Running out would wake the OOM killer, which is no way to observe a system. */
#define KT_GFP (GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)
bool kt_can_spare(u64 bytes);
void *kt_vzalloc(size_t count, size_t size);

/* Evaluates to @err, after giving the requester the cause in words. */
#define kt_fail(ack, err, why)            \
	({                                \
		NL_SET_ERR_MSG(ack, why); \
		(err);                    \
	})

#define kt_fail_for_tables(ack) \
	kt_fail(ack, -ENOMEM, "no table may take over half of the available memory; free some")

/* An unsigned int parameter that is set at load time, within bounds. */
#define KT_BOUNDED_PARAM(name, variable, min, max)                                   \
	static int set_##name(const char *text, const struct kernel_param *param)    \
	{                                                                            \
		int err = param_set_uint_minmax(text, param, min, max);              \
                                                                                     \
		if (err)                                                             \
			pr_err(#name "= takes a number from %u to %u\n", min, max);  \
		return err;                                                          \
	}                                                                            \
	static const struct kernel_param_ops name##_ops = { .set = set_##name,       \
							    .get = param_get_uint }; \
	module_param_cb(name, &name##_ops, &variable, 0444)

#endif
