// SPDX-License-Identifier: GPL-2.0
/* Chooses the rules that want the current task, and keeps their budgets. */
#include <linux/sched/signal.h>

#include "core/clock.h"
#include "core/cpu.h"
#include "core/reader.h"
#include "core/rule.h"
#include "core/session.h"
#include "core/task_filter.h"

struct kt_rule *kt_rules[KTRAIL_MAX_RULES];
u32 kt_rules_known;
u32 kt_rules_live;
u32 kt_rules_standing;
u32 kt_rules_graph;
u32 kt_rules_observing;
u32 kt_rules_scheduled;
bool kt_rules_paused;

u32 kt_rule_select_interrupts(void)
{
	struct kt_rule *rule;
	u32 left, rules = 0;

	kt_for_each_rule(rule, READ_ONCE(kt_rules_live), left) {
		if (kt_task_filter_is_everyone(&rule->filter) && !rule->no_interrupts &&
		    kt_task_filter_has_cpu(&rule->filter))
			rules |= rule->bit;
	}
	return rules;
}

void kt_rule_choose(struct kt_choice *choice)
{
	const u32 candidates = cpu_online(raw_smp_processor_id()) ? READ_ONCE(kt_rules_live) : 0;
	struct kt_rule *rule;
	u32 left;

	*choice = (struct kt_choice){ .live = candidates,
				      .observers = READ_ONCE(kt_rules_observing) & candidates,
				      .recheck = READ_ONCE(kt_rules_paused) ? candidates : 0 };
	kt_for_each_rule(rule, candidates, left) {
		const struct kt_task_filter *filter = &rule->filter;

		/* While a task has one rule's calls pending, the session's other calls wait with them. */
		if (rule->decided_at_return && rule->session == KT_STANDING_SESSION &&
		    rule->session_bit)
			choice->slow |= READ_ONCE(kt_rules_standing) & ~rule->bit;
		if (rule->graph && !rule->no_interrupts && !rule->errors)
			choice->interrupt_callees |= rule->bit;
		if (rule->kind->shortcut && !choice->recheck &&
		    !kt_task_filter_is_volatile(filter) && READ_ONCE(kt_fast_path_allowed))
			choice->shortcuts |= rule->bit;
		if (!kt_task_filter_has_cpu(filter) || !kt_task_filter_has_id(filter, current))
			continue;
		if (kt_task_filter_is_everyone(filter) && !rule->no_interrupts)
			choice->interrupts |= rule->bit;
		if (kt_task_filter_is_volatile(filter))
			choice->recheck |= rule->bit;
		if (!rule->session_bit || !kt_reader_is(rule->session, current))
			choice->tasks |= rule->bit;
	}
}

/* For tracepoints and uprobes, which come too seldom for the CPU's choice to pay. */
bool kt_rule_wants_current(const struct kt_rule *rule, enum ktrail_context context)
{
	const struct kt_task_filter *filter = &rule->filter;

	if (!kt_task_filter_has_cpu(filter))
		return false;
	if (context != KTRAIL_CONTEXT_TASK)
		return kt_task_filter_is_everyone(filter) && !rule->no_interrupts;
	return kt_task_filter_has_id(filter, current) &&
	       (!kt_task_filter_is_volatile(filter) ||
		kt_task_filter_has_name_and_cgroup(filter)) &&
	       !kt_reader_is(rule->session, current);
}

bool kt_rule_any_may_want(const struct task_struct *task)
{
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, READ_ONCE(kt_rules_known), left) {
		if (kt_task_filter_has_id(&rule->filter, task))
			return true;
	}
	return false;
}

u32 kt_rule_recheck(u32 rules, u32 recheck)
{
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, rules & recheck, left) {
		if (!kt_task_filter_has_name_and_cgroup(&rule->filter))
			rules &= ~rule->bit;
	}
	return rules;
}

bool kt_rule_spent(const struct kt_rule *rule)
{
	return rule->limited && (atomic64_read(&rule->budget) <= 0 || kt_clock() > rule->deadline);
}

/* A rule with only a deadline leaves its budget alone, so that CPUs share no line that is written. */
bool kt_rule_charge(struct kt_rule *rule)
{
	return atomic64_read(&rule->budget) == S64_MAX ||
	       atomic64_dec_if_positive(&rule->budget) >= 0;
}

/* Asks to record one more outermost call. */
bool kt_rule_take(struct kt_rule *rule)
{
	return !kt_rule_spent(rule) && kt_rule_charge(rule);
}

void kt_rule_give_back(struct kt_rule *rule)
{
	if (atomic64_read(&rule->budget) != S64_MAX)
		atomic64_inc(&rule->budget);
}

void kt_rule_pause(bool pause)
{
	WRITE_ONCE(kt_rules_paused, pause);
	kt_cpu_sync();
}
