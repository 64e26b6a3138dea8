/* SPDX-License-Identifier: GPL-2.0 */
/* Allocating without putting the traced system under pressure, and the parameters that limit it. */
#ifndef KT_CORE_MEMORY_H
#define KT_CORE_MEMORY_H

#include <linux/gfp.h>
#include <linux/moduleparam.h>

#include "compat/compat.h"

/* Running out would wake the OOM killer, which is no way to observe a system. */
#define KT_GFP (GFP_KERNEL | __GFP_NORETRY | __GFP_NOWARN)
bool kt_can_spare(u64 bytes);
void *kt_vzalloc(size_t count, size_t size);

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
