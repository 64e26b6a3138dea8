/* SPDX-License-Identifier: GPL-2.0 */
/* Rules: what to hook, for whom, and what to record. Sets of them are bit masks. */
#ifndef KT_CORE_RULE_H
#define KT_CORE_RULE_H

#include "core/pool.h"
#include "core/program.h"
#include "core/task_filter.h"

struct kt_session;
struct kt_uprobes;
struct ktrail_hook;

struct kt_rule {
	u32 session; /* its id */
	u32 session_bit;
	u32 bit;
	u32 serial;
	u8 id;
	u8 stack_depths; /* calls at depths below this record their stacks */
	u8 depths; /* and only those below this are recorded */
	bool limited; /* by @budget or @deadline */
	bool graph;
	bool entry_only; /* return addresses are left alone, so calls have no duration */
	bool no_interrupts;
	bool errors;
	bool filters_results; /* a call may be wanted though the one around it is not */
	bool decided_at_return; /* only its return shows whether a call is wanted */
	bool sums;
	u8 by; /* KTRAIL_BY_* */
	u8 user_stacks;
	u8 profile;
	bool frees;
	u8 threads;
	u32 states;
	u64 threshold;
	struct ktrail_hook *handlers; /* if so, it has no session */
	struct kt_stacks *stacks; /* its session's, or else its own */
	struct kt_pool pool; /* for its waits, its allocations or its user calls */
	struct kt_uprobes *uprobes; /* or NULL */
	struct kt_programs programs;
	struct kt_task_filter filter;
	atomic64_t budget; /* outermost calls still to record */
	u64 deadline; /* by kt_clock() */

	/* Under kt_lock. */
	u64 duration;
	char *comment;
	void *value_spec;
	u32 value_spec_size;
	struct list_head targets;
	struct list_head exclusions;
	u32 user_bytes;
	unsigned int uprobe_count;
	unsigned int target_count;
	unsigned int exclusion_count;
};

/* Sets of rules, for one task on one CPU. */
struct kt_choice {
	u32 live;
	u32 tasks; /* those that may want its calls */
	u32 interrupts; /* or those of its interrupts */
	u32 interrupt_callees; /* those whose graphs show interrupts */
	u32 recheck; /* those that must be asked at each call */
	u32 slow_targets; /* those whose targets need the slow path */
	u32 slow_callees;
	u32 short_sums; /* those whose keys have no more than a stack */
};

extern struct kt_rule *kt_rules[KTRAIL_MAX_RULES];
extern u32 kt_rules_known; /* in kt_rules[]: following forks, though perhaps not recording yet */
extern u32 kt_rules_live; /* recording: one store starts all of a rule's hooks at once */
extern u32 kt_rules_standing;
extern u32 kt_rules_graph;
extern bool kt_rules_paused;

static inline u32 kt_rule_live(void)
{
	return READ_ONCE(kt_rules_live);
}

static inline bool kt_rule_is_slow(const struct kt_rule *rule)
{
	return rule->graph || rule->errors || rule->threshold || rule->sums ||
	       rule->programs.count || rule->exclusion_count || rule->user_stacks ||
	       rule->profile || rule->uprobe_count || rule->handlers || rule->entry_only;
}

static inline bool kt_rule_has_waits(const struct kt_rule *rule)
{
	return rule->profile >= KTRAIL_PROFILE_OFFCPU && rule->profile <= KTRAIL_PROFILE_OFFWAKE;
}

/* When a call that starts at @start is sure to be slow enough. */
static inline u64 kt_rule_due(const struct kt_rule *rule, u64 start)
{
	return rule->threshold ? start + rule->threshold : U64_MAX;
}

#define kt_for_each_rule(rule, rules, left) \
	for (left = (rules); left && (rule = kt_rules[__ffs(left)], true); left &= left - 1)

/* Inside kt_cpu_enter(), about the current CPU and task. */
void kt_rule_choose(struct kt_choice *choice);

bool kt_rule_wants_current(const struct kt_rule *rule, enum ktrail_context context);
bool kt_rule_any_may_want(const struct task_struct *task);
u32 kt_rule_select_interrupts(void);
u32 kt_rule_recheck(u32 rules, u32 recheck);
bool kt_rule_spent(const struct kt_rule *rule);
bool kt_rule_take(struct kt_rule *rule);
void kt_rule_give_back(struct kt_rule *rule);

void kt_rule_pause(bool pause);

#endif
