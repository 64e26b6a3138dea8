/* SPDX-License-Identifier: GPL-2.0 */
/* Standing hooks: rules that belong to the module, and share one session. */
#ifndef KT_CONTROL_STANDING_H
#define KT_CONTROL_STANDING_H

#include <linux/list.h>
#include <linux/netlink.h>

struct kt_rule;

/* All but the last two are under kt_lock. */
extern struct kt_session *kt_standing; /* NULL while there are no standing hooks */

/* On success, takes the draft and returns the rule that now holds its targets. */
struct kt_rule *kt_standing_add(struct kt_rule *draft, u32 ring_size, struct netlink_ext_ack *ack);
bool kt_standing_has(const char *target);
/* Removes the targets with the same text as one of @targets; all of them if there are none. */
int kt_standing_remove(const struct list_head *targets, struct netlink_ext_ack *ack);

int kt_standing_init(void);
void kt_standing_exit(void);

#endif
