/* SPDX-License-Identifier: GPL-2.0 */
/* Rules: what to hook, for whom, and what to record. Sets of them are bit masks. */
#ifndef KT_RULE_H
#define KT_RULE_H

#include "uapi/ktrail.h"
#include "whom.h"

struct kt_object;
struct kt_session;

struct kt_rule {
	u32 session; /* its id */
	u32 session_bit;
	u8 stack_depths; /* calls at depths below this record their stacks */
	bool limited; /* by @budget or @deadline */
	struct kt_whom whom;
	atomic64_t budget; /* outermost calls still to record */
	u64 deadline; /* by sched_clock() */

	/* Under kt_lock. */
	u32 bit; /* 0 in a draft */
	u64 duration;
	char *note;
	struct list_head targets;
	unsigned int target_count;
};

extern struct kt_rule *kt_rules[KTRAIL_MAX_RULES];
extern u32 kt_rules_known; /* in kt_rules[]: following forks, though perhaps not recording yet */
extern u32 kt_rules_standing;
extern bool kt_rules_paused;

#define kt_for_each_rule(rule, rules, left) \
	for (left = (rules); left && (rule = kt_rules[__ffs(left)], true); left &= left - 1)

/* Inside kt_cpu_enter(), about the current CPU and task. */
u32 kt_rule_select(u32 rules[KTRAIL_CONTEXTS], u32 *recheck);
u32 kt_rule_select_interrupts(void);
u32 kt_rule_recheck(u32 rules, u32 recheck);
bool kt_rule_spent(const struct kt_rule *rule);
bool kt_rule_take(struct kt_rule *rule);
void kt_rule_give_back(struct kt_rule *rule);

/* Drafts. @attrs are those of KTRAIL_CMD_PREPARE. */
struct kt_rule *kt_rule_new(struct nlattr **attrs, struct netlink_ext_ack *ack);
int kt_rule_add_targets(struct kt_rule *rule, struct list_head *targets,
			struct netlink_ext_ack *ack);
void kt_rule_free(struct kt_rule *rule);

/* Under kt_lock. */
int kt_rule_start(struct kt_rule *rule, struct kt_session *session, struct netlink_ext_ack *ack);
int kt_rule_retarget(struct kt_rule *rule, struct netlink_ext_ack *ack);
void kt_rule_stop(u32 rules);
int kt_rule_mark_object(struct kt_object *object);
unsigned int kt_rule_count_functions(const struct kt_rule *rule);

void kt_rule_pause(bool pause);

#endif
