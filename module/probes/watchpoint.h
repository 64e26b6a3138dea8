/* SPDX-License-Identifier: GPL-2.0 */
/* What watchpoints need of a processor, whose folder says how its kernel reports an access. */
#ifndef KT_PROBES_WATCHPOINT_H
#define KT_PROBES_WATCHPOINT_H

#include <linux/netlink.h>
#include <linux/perf_event.h>

/* Under kt_lock, before the first watchpoint and after the last. */
int kt_arch_watch_start(struct netlink_ext_ack *ack);
void kt_arch_watch_stop(void);

/* For their perf events. */
extern const perf_overflow_handler_t kt_arch_watch_handler;

/* The access has been made. @context is a perf event's, which may be somebody else's. */
void kt_watchpoint_hit(const void *context, struct pt_regs *regs);

#endif
