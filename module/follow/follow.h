/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kinds of rule that follow something from one task or CPU to another. Each keeps what it follows
 * in its rule's map, by an address that both sides see.
 */
#ifndef KT_FOLLOW_FOLLOW_H
#define KT_FOLLOW_FOLLOW_H

#include <net/netlink.h>

#include "core/rule.h"

extern const struct kt_rule_kind kt_work_kind, kt_objects_kind, kt_spans_kind;

/* These give a draft what its kind keeps. @packets is a filter, or NULL. */
int kt_work_draft(struct kt_rule *rule);
int kt_objects_draft(struct kt_rule *rule, const struct nlattr *packets,
		     struct netlink_ext_ack *ack);

#endif
