/* SPDX-License-Identifier: GPL-2.0 */
/* Rules: what to hook, for whom, and what to record. Sets of them are bit masks. */
#ifndef KT_CORE_RULE_H
#define KT_CORE_RULE_H

#include <linux/netlink.h>

#include "core/map.h"
#include "core/pool.h"
#include "core/program.h"
#include "core/task_filter.h"

struct kt_call_data;
struct kt_cpu;
struct kt_entry;
struct kt_hit;
struct kt_hook;
struct kt_hook_table;
struct kt_object;
struct kt_origin;
struct kt_probes;
struct kt_rule;
struct kt_session;
struct kt_source;
struct kt_uprobes;
struct ktrail_hook;

/* What the fast path does with a rule's calls. */
enum kt_fast_path {
	KT_FAST_NEVER,
	KT_FAST_RECORD,
	KT_FAST_VALUES,
	KT_FAST_PENDING,
	KT_FAST_SUM,
};

/*
 * What a rule does. The layers above define the kinds, and control/rule_parse.c chooses one. An
 * operation that a kind has no use for is NULL.
 */
struct kt_rule_kind {
	bool has_tables; /* it sums in its session's tables, and has no pending trees */

	/* Inside kt_cpu_enter(). The first returns whether the rule's session now has the entry. */
	bool (*on_entry)(struct kt_entry *entry, struct kt_rule *rule);
	void (*on_return)(struct kt_cpu *cpu, struct kt_rule *rule, struct kt_call_data *data,
			  const struct kt_source *source);
	void (*on_uprobe)(struct kt_cpu *cpu, const struct kt_hit *hit);
	void (*on_switch)(struct kt_cpu *cpu, struct kt_rule *rule, unsigned int state,
			  const struct task_struct *next, const struct kt_origin *origin);
	void (*on_exec)(struct kt_cpu *cpu, struct kt_rule *rule, pid_t old_tid);
	/* With no @origin, the memory is being freed. @flags are KTRAIL_KEY_*. */
	void (*on_allocation)(struct kt_cpu *cpu, struct kt_rule *rule, unsigned long address,
			      u64 size, u16 flags, const struct kt_origin *origin);

	/*
	 * Likewise, for the hooks that the rule observes, whichever task meets them. The first comes
	 * before any rule records the call, and returns whether on_entry() is to get it. The second
	 * comes after.
	 */
	bool (*takes)(const struct kt_entry *entry, struct kt_rule *rule);
	void (*on_observed)(struct kt_entry *entry, struct kt_rule *rule);

	/*
	 * Likewise, in place of all the above, for a hook that concerns no other rule. As on the fast
	 * path, it does the whole job or returns false having changed nothing.
	 */
	bool (*shortcut)(struct kt_cpu *cpu, struct kt_rule *rule, const struct kt_hook *hook,
			 const struct kt_source *source);

	/* Under kt_lock. stop() also follows a start() that failed, or that was never reached. */
	enum kt_fast_path (*fast_path)(const struct kt_rule *rule, bool callees);
	u32 (*task_size)(const struct kt_rule *rule); /* of an item in the rule's pool */
	int (*select)(struct kt_rule *rule, struct kt_object *object); /* symbols of its own */
	void (*mark_hooks)(struct kt_rule *rule, struct kt_hook_table *table); /* a new one */
	int (*start)(struct kt_rule *rule, struct kt_session *session, struct netlink_ext_ack *ack);
	void (*poll)(struct kt_rule *rule); /* whenever the reader asks how things stand */
	void (*before_halt)(struct kt_rule *rule);
	void (*after_halt)(struct kt_rule *rule);
	void (*stop)(struct kt_rule *rule);
};

struct kt_rule {
	const struct kt_rule_kind *kind;
	u32 session; /* its id */
	u32 session_bit;
	u32 bit;
	u32 serial; /* @id, above which is a count of all rules so far */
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
	u8 fast_targets, fast_callees; /* enum kt_fast_path */
	u8 by; /* KTRAIL_BY_* */
	u8 user_stacks;
	u8 profile; /* enum ktrail_profile */
	bool frees;
	u8 threads;
	u8 follow; /* enum ktrail_follow */
	bool gated; /* while it follows nothing, only its observed hooks matter */
	u32 states;
	u64 threshold;
	u64 due_after; /* @threshold, or for ever if there is none */
	struct ktrail_hook *handlers; /* if so, it has no session */
	struct kt_stacks *stacks; /* its session's, or else its own */
	struct kt_pool pool; /* for its waits, its allocations or its user calls */
	struct kt_uprobes *uprobes; /* or NULL */
	struct kt_probes *probes; /* or NULL */
	struct kt_programs programs;
	struct kt_task_filter filter;
	atomic64_t budget; /* outermost calls still to record */
	u64 deadline; /* by kt_clock() */
	void *own; /* the kind's, which is freed with kvfree() */
	struct kt_map map; /* of what it follows */
	atomic_t following ____cacheline_aligned; /* core/interest.c's */

	/* Under kt_lock. */
	u64 duration;
	char *comment;
	struct list_head targets;
	struct list_head exclusions;
	struct list_head callees; /* if there are none, a graph hooks every function */
	struct list_head observed;
	u32 user_bytes;
	u32 unfollowed; /* as in KTRAIL_A_UNFOLLOWED */
	unsigned int uprobe_count;
	unsigned int target_count;
	unsigned int exclusion_count;
	unsigned int callee_count;
	unsigned int observed_count;
};

/* Sets of rules, for one task on one CPU. */
struct kt_choice {
	u32 live;
	u32 tasks; /* those that may want its calls */
	u32 interrupts; /* or those of its interrupts */
	u32 interrupt_callees; /* those whose graphs show interrupts */
	u32 recheck; /* those that must be asked at each call */
	u32 slow; /* those that another rule keeps off the fast path */
	u32 observers; /* those that follow something, and so may need any task's calls */
	u32 shortcuts; /* those whose kind's shortcut may be tried */
};

extern struct kt_rule *kt_rules[KTRAIL_MAX_RULES];
extern u32 kt_rules_known; /* in kt_rules[]: following forks, though perhaps not recording yet */
extern u32 kt_rules_live; /* recording: one store starts all of a rule's hooks at once */
extern u32 kt_rules_standing;
extern u32 kt_rules_graph; /* those that hook much that matters only at times */
extern u32 kt_rules_observing;
extern u32 kt_rules_scheduled; /* those whose kinds have on_switch() */
extern bool kt_rules_paused;

/* Whether its targets, or its graph's callees, need more at their entry than a plain record. */
static inline bool kt_rule_checks_entries(const struct kt_rule *rule, bool callees)
{
	return rule->stack_depths > callees || (rule->limited && !callees) ||
	       rule->depths < U8_MAX || rule->uprobes;
}

static inline u32 kt_rule_live(void)
{
	return READ_ONCE(kt_rules_live);
}

/* Whether it looks at each call, to fetch values or to leave some calls out. */
static inline bool kt_rule_has_conditions(const struct kt_rule *rule)
{
	return rule->errors || rule->threshold || rule->programs.count || rule->exclusion_count ||
	       rule->probes;
}

/* When a call that starts at @start is sure to be slow enough. */
static inline u64 kt_rule_due(const struct kt_rule *rule, u64 start)
{
	return start + rule->due_after;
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
bool kt_rule_charge(struct kt_rule *rule);
bool kt_rule_take(struct kt_rule *rule);
void kt_rule_give_back(struct kt_rule *rule);

void kt_rule_pause(bool pause);

#endif
