// SPDX-License-Identifier: GPL-2.0
/* Starts and stops rules. */
#include <linux/sched/signal.h>

#include "control/program.h"
#include "control/rule.h"
#include "control/sweep.h"
#include "core/chain.h"
#include "core/clock.h"
#include "core/cpu.h"
#include "core/error.h"
#include "core/lock.h"
#include "core/pool.h"
#include "core/rule.h"
#include "core/session.h"
#include "core/shadow.h"
#include "probes/probe.h"
#include "trace/hooks.h"

/* Sizes the pools for the tasks that there are now. The tracepoints count those that come and go. */
void kt_rule_plan_pools(void)
{
	struct task_struct *process, *thread;
	unsigned int tasks = 0, cursor = 0;
	bool calls = kt_shadow_next(&cursor);
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, kt_rules_known, left)
		calls |= !!rule->kind->on_entry;
	WRITE_ONCE(kt_shadows.unused, !calls);
	rcu_read_lock();
	for_each_process_thread(process, thread)
		tasks += kt_rule_any_may_want(thread);
	rcu_read_unlock();
	kt_pool_plan(tasks);
}

static int start_pending(struct kt_session *session)
{
	/* Pairs with the address dependency in whichever CPU first has a pending call. */
	if (!session->chain_pool)
		smp_store_release(&session->chain_pool, kt_chain_pool_new(session->ring_size));
	return session->chain_pool ? 0 : -ENOMEM;
}

static int allocate(struct kt_rule *rule, struct kt_session *session, struct netlink_ext_ack *ack)
{
	const struct kt_rule_kind *kind = rule->kind;

	rule->filters_results = rule->errors || rule->programs.has_return_conditions;
	rule->due_after = rule->threshold ?: S64_MAX;
	rule->decided_at_return = rule->filters_results || rule->threshold;
	if (kind->fast_path) {
		rule->fast_targets = kind->fast_path(rule, false);
		rule->fast_callees = kind->fast_path(rule, true);
	}
	if (!session)
		return 0;
	rule->stacks = session->stacks;
	if (kind->task_size && kt_pool_start(&rule->pool, kind->task_size(rule)))
		return kt_fail_for_tables(ack);
	if (rule->decided_at_return && !kind->has_tables && start_pending(session))
		return kt_fail(ack, -ENOMEM, "there is no memory for calls to wait in; lower -b");
	return kt_programs_start(&rule->programs);
}

int kt_rule_start(struct kt_rule *rule, struct kt_session *session, struct netlink_ext_ack *ack)
{
	static u32 serial;
	unsigned int id;
	int err;

	lockdep_assert_held(&kt_lock);
	if (kt_rules_known == U32_MAX)
		return kt_fail(ack, -ENOSPC,
			       "all " __stringify(
				       KTRAIL_MAX_RULES) " rules are in use; "
							 "end a trace or remove standing hooks");
	err = allocate(rule, session, ack);
	if (err)
		return err;
	id = ffz(kt_rules_known);
	rule->id = id;
	rule->serial = ++serial * KTRAIL_MAX_RULES + id;
	rule->bit = BIT(id);
	rule->session = session ? session->id : 0;
	rule->session_bit = session ? BIT(session->id) : 0;
	/* Pairs with the address dependency in kt_call_data_rule(), which may meet older data. */
	smp_store_release(&kt_rules[id], rule);
	/* No CPU may see the bit before the rule. */
	kt_cpu_sync();
	WRITE_ONCE(kt_rules_known, kt_rules_known | rule->bit);
	if (session && session->standing)
		WRITE_ONCE(kt_rules_standing, kt_rules_standing | rule->bit);
	if (rule->follow)
		WRITE_ONCE(kt_rules_observing, kt_rules_observing | rule->bit);
	if (rule->graph || rule->gated || rule->follow == KTRAIL_FOLLOW_WORK)
		WRITE_ONCE(kt_rules_graph, kt_rules_graph | rule->bit);
	if (rule->kind->on_switch)
		WRITE_ONCE(kt_rules_scheduled, kt_rules_scheduled | rule->bit);

	err = kt_rule_retarget(rule, ack);
	if (!err && rule->kind->start)
		err = rule->kind->start(rule, session, ack);
	err = err ?: kt_probes_start(rule, session, ack);
	if (err) {
		kt_rule_stop(rule->bit);
		return err;
	}
	kt_rule_plan_pools();
	kt_clock_compare(rule->filter.cpus ? to_cpumask(rule->filter.cpus) : cpu_online_mask);
	rule->deadline = kt_clock() + rule->duration;
	/* Pairs with the interrupt of kt_cpu_sync(), or a CPU that happens to look sooner. */
	smp_store_release(&kt_rules_live, kt_rules_live | rule->bit);
	kt_cpu_sync();
	return 0;
}

/* The rules take no more calls. */
void kt_rule_halt(u32 rules)
{
	lockdep_assert_held(&kt_lock);
	WRITE_ONCE(kt_rules_live, kt_rules_live & ~rules);
	WRITE_ONCE(kt_rules_known, kt_rules_known & ~rules);
	kt_cpu_sync();
}

/* The rules become drafts again. Calls in flight still have their returns recorded. */
void kt_rule_stop(u32 rules)
{
	struct kt_rule *rule;
	u32 left;

	kt_rule_halt(rules);
	WRITE_ONCE(kt_rules_standing, kt_rules_standing & ~rules);
	WRITE_ONCE(kt_rules_scheduled, kt_rules_scheduled & ~rules);
	WRITE_ONCE(kt_rules_observing, kt_rules_observing & ~rules);
	kt_for_each_rule(rule, rules, left) {
		kt_probes_stop(rule);
		if (rule->kind->stop)
			rule->kind->stop(rule);
		WRITE_ONCE(kt_rules[rule->id], NULL);
	}
	/* Returns find their rules by their call data. */
	kt_cpu_sync();
	kt_shadow_forget_rules(rules);
	kt_rule_deselect(rules);
	WRITE_ONCE(kt_rules_graph, kt_rules_graph & ~rules);
	/* If this fails, the hooks stay, unused, until the next update. */
	kt_hooks_update(NULL);
	kt_sweep_request();
}
