// SPDX-License-Identifier: GPL-2.0
/* Watchpoints on x86-64, which traps after the access. */
#include "probes/watchpoint.h"

static void on_access(struct perf_event *event, struct perf_sample_data *sample,
		      struct pt_regs *regs)
{
	kt_watchpoint_hit(event->overflow_handler_context, regs);
}

const perf_overflow_handler_t kt_arch_watch_handler = on_access;

int kt_arch_watch_start(struct netlink_ext_ack *ack)
{
	return 0;
}

void kt_arch_watch_stop(void)
{
}
