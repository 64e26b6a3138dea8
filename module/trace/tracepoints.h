/* SPDX-License-Identifier: GPL-2.0 */
/* Attaches probes to the kernel's tracepoints for as long as any rule needs them. */
#ifndef KT_TRACE_TRACEPOINTS_H
#define KT_TRACE_TRACEPOINTS_H

#include <linux/tracepoint.h>

struct kt_tracepoint {
	const char *name;
	void *function;
	struct tracepoint *attached;
};

struct kt_tracepoints {
	struct kt_tracepoint *probes; /* the last is zeroed */
	u32 users; /* a set of rules, or any other bits */
};

#define KT_TRACEPOINTS(...)                        \
	{                                          \
		.probes = (struct kt_tracepoint[]) \
		{                                  \
			__VA_ARGS__,               \
			{                          \
			}                          \
		}                                  \
	}

/*
 * Under kt_lock. A failure is followed by kt_tracepoints_put(), which is harmless for a @user that is
 * none. A probe may still be running after that: kt_cpu_sync() waits for what it touches.
 */
int kt_tracepoints_get(struct kt_tracepoints *set, u32 user);
void kt_tracepoints_put(struct kt_tracepoints *set, u32 user);

#endif
