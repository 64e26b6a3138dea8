// SPDX-License-Identifier: GPL-2.0
/* Rules: choosing among them on the hot path, and their life from draft to stop. */
#include <linux/sched/signal.h>

#include "core/cpu.h"
#include "core/lock.h"
#include "core/chain.h"
#include "trace/hooks.h"
#include "trace/sched.h"
#include "profile/profile.h"
#include "core/reader.h"
#include "core/rule.h"
#include "core/session.h"
#include "core/shadow.h"
#include "control/sweep.h"
#include "symbols/target.h"
#include "uprobes/uprobe.h"

struct kt_rule *kt_rules[KTRAIL_MAX_RULES];
u32 kt_rules_known;
u32 kt_rules_standing;
u32 kt_rules_graph;
bool kt_rules_paused;

/* Those that record. One store starts all of a rule's hooks at the same moment. */
static u32 live;

u32 kt_rule_live(void)
{
	return READ_ONCE(live);
}

u32 kt_rule_select_interrupts(void)
{
	struct kt_rule *rule;
	u32 left, rules = 0;

	kt_for_each_rule(rule, READ_ONCE(live), left) {
		if (kt_task_filter_is_everyone(&rule->filter) && !rule->no_interrupts &&
		    kt_task_filter_has_cpu(&rule->filter))
			rules |= rule->bit;
	}
	return rules;
}

static bool has_short_keys(const struct kt_rule *rule)
{
	return rule->sums && !(rule->by & ~KTRAIL_BY_STACK) && !rule->limited &&
	       !rule->decided_at_return && !rule->programs.count && !rule->exclusion_count;
}

static void choose_path(struct kt_choice *choice, const struct kt_rule *rule)
{
	/* While a task has one rule's calls pending, those of the session's others must wait with them. */
	const u32 affected = rule->decided_at_return && rule->session == KT_STANDING_SESSION ?
				     READ_ONCE(kt_rules_standing) | rule->bit :
				     rule->bit;

	choice->slow_targets |= affected;
	if (rule->decided_at_return || rule->programs.for_callees)
		choice->slow_callees |= affected;
	if (rule->graph && !rule->no_interrupts && !rule->errors)
		choice->interrupt_callees |= rule->bit;
	if (has_short_keys(rule))
		choice->short_sums |= rule->bit;
}

void kt_rule_choose(struct kt_choice *choice)
{
	const u32 candidates = cpu_online(raw_smp_processor_id()) ? READ_ONCE(live) : 0;
	struct kt_rule *rule;
	u32 left;

	*choice = (struct kt_choice){ .live = candidates,
				      .recheck = READ_ONCE(kt_rules_paused) ? candidates : 0 };
	kt_for_each_rule(rule, candidates, left) {
		const struct kt_task_filter *filter = &rule->filter;

		if (kt_rule_is_slow(rule))
			choose_path(choice, rule);
		if (!kt_task_filter_has_cpu(filter) || !kt_task_filter_has_id(filter, current))
			continue;
		if (kt_task_filter_is_everyone(filter) && !rule->no_interrupts)
			choice->interrupts |= rule->bit;
		if (kt_task_filter_is_volatile(filter))
			choice->recheck |= rule->bit;
		if (rule->handlers || !kt_reader_is(rule->session, current))
			choice->tasks |= rule->bit;
	}
	choice->short_sums &= ~choice->recheck;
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

/* Asks to record one more outermost call. */
bool kt_rule_take(struct kt_rule *rule)
{
	return !kt_rule_spent(rule) && atomic64_dec_if_positive(&rule->budget) >= 0;
}

void kt_rule_give_back(struct kt_rule *rule)
{
	atomic64_inc(&rule->budget);
}

void kt_rule_pause(bool pause)
{
	WRITE_ONCE(kt_rules_paused, pause);
	kt_cpu_sync();
}

/* This and the next three return whether they selected anything, or an error. */
static int select_target(const struct kt_target *target, struct kt_object *object,
			 const struct kt_rule *rule, bool excluded)
{
	int err = kt_object_index(object);
	struct kt_symbol *symbol;
	bool any = false;
	u32 cursor = 0;

	while (!err && (symbol = kt_target_next(target, object, &cursor))) {
		if (!symbol->site || (rule->uprobe_count && !object->module &&
				      kt_uprobes_run_in(kt_symbol_name(&object->symbols, symbol))))
			continue;
		err = kt_object_label(object, symbol);
		if (!err)
			*(excluded ? &symbol->excluded : &symbol->rules) |= rule->bit;
		any = true;
	}
	return err ?: any;
}

static int select_list(const struct kt_rule *rule, struct kt_object *object, bool excluded)
{
	const struct kt_target *target;
	bool any = false;

	list_for_each_entry(target, excluded ? &rule->exclusions : &rule->targets, list) {
		int selected = 0;

		if (kt_target_covers(target, object))
			selected = select_target(target, object, rule, excluded);
		if (selected < 0)
			return selected;
		any |= selected;
		/* Many globs can take hours. A rule that records already must not be left half selected. */
		if (!(live & rule->bit) && fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return any;
}

/* For a graph, a function needs nothing but a label. */
static int label_all(struct kt_object *object)
{
	int err = kt_object_index(object);
	u32 i;

	for (i = 0; !err && i < object->symbols.count; i++) {
		if (object->symbols.all[i].site)
			err = kt_object_label(object, &object->symbols.all[i]);
	}
	return err ?: true;
}

static int select_in(struct kt_object *object, u32 rules)
{
	int any = rules & kt_rules_graph ? label_all(object) : false;
	struct kt_rule *rule;
	u32 left;

	/* An error stays negative whatever is added to it. */
	kt_for_each_rule(rule, rules, left) {
		any |= any < 0 ? 0 : select_list(rule, object, false);
		any |= any < 0 ? 0 : select_list(rule, object, true);
	}
	return any < 0 ? -ENOMEM : any;
}

int kt_rule_select_in(struct kt_object *object)
{
	return select_in(object, kt_rules_known);
}

static void deselect(u32 rules)
{
	struct kt_object *object;
	struct kt_symbol *symbol;

	kt_for_each_symbol(object, symbol) {
		symbol->rules &= ~rules;
		symbol->excluded &= ~rules;
	}
}

unsigned int kt_rule_count_functions(const struct kt_rule *rule)
{
	const struct kt_hook *hook = kt_hook_table->hooks;
	unsigned int count = 0;

	for (; hook <= kt_hook_table->hooks + kt_hook_table->mask; hook++)
		count += !!(hook->rules & rule->bit);
	return count;
}

/* Hooks what the rule's targets now say, and nothing else. */
int kt_rule_retarget(struct kt_rule *rule, struct netlink_ext_ack *ack)
{
	struct kt_object *object;

	deselect(rule->bit);
	kt_for_each_object(object) {
		int selected = select_in(object, rule->bit);

		if (selected < 0)
			return selected;
	}
	return kt_hooks_update(ack);
}

static u32 item_size(const struct kt_rule *rule)
{
	if (kt_rule_has_waits(rule))
		return kt_wait_size(rule);
	if (!rule->uprobe_count)
		return 0;
	return rule->profile ? kt_malloc_size() : kt_user_calls_size();
}

/* Sizes the pools for the tasks that there are now. The tracepoints count those that come and go. */
void kt_rule_plan_pools(void)
{
	struct task_struct *process, *thread;
	unsigned int tasks = 0, cursor = 0;
	bool calls = kt_shadow_next(&cursor);
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, kt_rules_known, left)
		calls |= !rule->profile || rule->target_count;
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
	rule->filters_results = rule->errors || rule->programs.has_return_conditions;
	rule->decided_at_return = rule->filters_results || rule->threshold;
	if (!session)
		return 0;
	rule->stacks = session->stacks;
	if (item_size(rule) && kt_pool_start(&rule->pool, item_size(rule)))
		return kt_fail_for_tables(ack);
	if (rule->decided_at_return && !rule->sums && !rule->profile && start_pending(session))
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
	rule->serial = ++serial;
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
	if (rule->graph)
		WRITE_ONCE(kt_rules_graph, kt_rules_graph | rule->bit);

	err = kt_rule_retarget(rule, ack) ?:
		      kt_sched_update()	  ?:
					    kt_uprobes_start(rule, session, ack);
	if (err) {
		kt_rule_stop(rule->bit);
		return err;
	}
	kt_rule_plan_pools();
	kt_clock_compare(rule->filter.cpus ? to_cpumask(rule->filter.cpus) : cpu_online_mask);
	rule->deadline = kt_clock() + rule->duration;
	/* Pairs with the interrupt of kt_cpu_sync(), or a CPU that happens to look sooner. */
	smp_store_release(&live, live | rule->bit);
	kt_cpu_sync();
	return 0;
}

/* The rules take no more calls. */
void kt_rule_halt(u32 rules)
{
	lockdep_assert_held(&kt_lock);
	WRITE_ONCE(live, live & ~rules);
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
	kt_sched_update();
	kt_for_each_rule(rule, rules, left) {
		kt_uprobes_stop(rule);
		WRITE_ONCE(kt_rules[rule->id], NULL);
	}
	/* Returns find their rules by their call data. */
	kt_cpu_sync();
	kt_shadow_forget_rules(rules);
	deselect(rules);
	WRITE_ONCE(kt_rules_graph, kt_rules_graph & ~rules);
	/* If this fails, the hooks stay, unused, until the next update. */
	kt_hooks_update(NULL);
	kt_sweep_request();
}
