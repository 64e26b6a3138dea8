/* SPDX-License-Identifier: GPL-2.0 */
/* The generic netlink family. uapi/ktrail.h describes the protocol. */
#ifndef KT_CONTROL_NETLINK_H
#define KT_CONTROL_NETLINK_H

#include <net/genetlink.h>

#include "uapi/ktrail.h"

extern struct genl_family kt_family;

int kt_netlink_check_access(const struct sk_buff *request, struct netlink_ext_ack *ack);
struct file *kt_netlink_fget(const struct nlattr *fd, struct netlink_ext_ack *ack);
int kt_netlink_parse_targets(const struct nlmsghdr *request, struct list_head *targets,
			     struct netlink_ext_ack *ack);

int kt_dump_start(struct netlink_callback *callback);
int kt_dump_continue(struct sk_buff *message, struct netlink_callback *callback);
int kt_dump_done(struct netlink_callback *callback);

int kt_netlink_init(void);
void kt_netlink_exit(void);

#endif
