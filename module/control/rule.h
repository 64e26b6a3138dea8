/* SPDX-License-Identifier: GPL-2.0 */
/* The life of a rule: it is drafted from requests, started, halted and stopped. */
#ifndef KT_CONTROL_RULE_H
#define KT_CONTROL_RULE_H

#include <net/netlink.h>

#include "core/rule.h"

struct kt_object;

/* rule_parse.c. @attrs are those of KTRAIL_CMD_PREPARE. */
struct kt_rule *kt_rule_new(struct nlattr **attrs, struct netlink_ext_ack *ack);
struct kt_rule *kt_rule_new_plain(void); /* with no options; NULL if there is no memory */
int kt_rule_add_targets(struct kt_rule *rule, struct list_head *targets, struct nlattr **attrs,
			struct netlink_ext_ack *ack);
void kt_rule_free(struct kt_rule *rule);

/* Under kt_lock. */
int kt_rule_start(struct kt_rule *rule, struct kt_session *session, struct netlink_ext_ack *ack);

void kt_rule_halt(u32 rules);
void kt_rule_stop(u32 rules);
void kt_rule_plan_pools(void);

/* select.c, likewise. */
int kt_rule_retarget(struct kt_rule *rule, struct netlink_ext_ack *ack);
void kt_rule_deselect(u32 rules);
int kt_rule_select_in(struct kt_object *object);
unsigned int kt_rule_count_functions(const struct kt_rule *rule);

#endif
