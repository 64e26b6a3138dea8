/* SPDX-License-Identifier: GPL-2.0 */
/* Tracepoints as hooks. Each is an instant: a call that takes no time. */
#ifndef KT_TRACE_INSTANTS_H
#define KT_TRACE_INSTANTS_H

#include <linux/netlink.h>

/* Under kt_lock. Attaches to those that rules have selected, and detaches from the rest. */
int kt_instants_update(struct netlink_ext_ack *ack);

#endif
