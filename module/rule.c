// SPDX-License-Identifier: GPL-2.0
/* Rules: choosing among them on the hot path, and their life from draft to stop. */
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <net/netlink.h>

#include "cpu.h"
#include "engine.h"
#include "hooks.h"
#include "label.h"
#include "reader.h"
#include "rule.h"
#include "session.h"
#include "target.h"

struct kt_rule *kt_rules[KTRAIL_MAX_RULES];
u32 kt_rules_known;
u32 kt_rules_standing;
bool kt_rules_paused;

/* Those that record. One store starts all of a rule's hooks at the same moment. */
static u32 live;

u32 kt_rule_select_interrupts(void)
{
	struct kt_rule *rule;
	u32 left, rules = 0;

	kt_for_each_rule(rule, READ_ONCE(live), left) {
		if (kt_whom_is_everyone(&rule->whom) && kt_whom_has_cpu(&rule->whom))
			rules |= rule->bit;
	}
	return rules;
}

/* Fills in struct kt_cpu's fields of these names, and returns all of the rules. */
u32 kt_rule_select(u32 rules[KTRAIL_CONTEXTS], u32 *recheck)
{
	const u32 candidates = cpu_online(raw_smp_processor_id()) ? READ_ONCE(live) : 0;
	u32 left, tasks = 0, interrupts = 0;
	struct kt_rule *rule;

	*recheck = READ_ONCE(kt_rules_paused) ? candidates : 0;
	kt_for_each_rule(rule, candidates, left) {
		const struct kt_whom *whom = &rule->whom;

		if (!kt_whom_has_cpu(whom) || !kt_whom_has_id(whom))
			continue;
		if (kt_whom_is_everyone(whom))
			interrupts |= rule->bit;
		if (kt_whom_is_volatile(whom))
			*recheck |= rule->bit;
		if (!kt_reader_is_current(rule->session))
			tasks |= rule->bit;
	}
	rules[KTRAIL_CONTEXT_TASK] = tasks;
	rules[KTRAIL_CONTEXT_SOFTIRQ] = interrupts;
	rules[KTRAIL_CONTEXT_HARDIRQ] = interrupts;
	rules[KTRAIL_CONTEXT_NMI] = interrupts;
	return tasks | interrupts;
}

u32 kt_rule_recheck(u32 rules, u32 recheck)
{
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, rules & recheck, left) {
		if (!kt_whom_has_name_and_cgroup(&rule->whom))
			rules &= ~rule->bit;
	}
	return rules;
}

bool kt_rule_spent(const struct kt_rule *rule)
{
	return rule->limited &&
	       (atomic64_read(&rule->budget) <= 0 || sched_clock() > rule->deadline);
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

static u64 get_limit(const struct nlattr *attr)
{
	return attr ? min_t(u64, nla_get_u64(attr), S64_MAX) : S64_MAX;
}

struct kt_rule *kt_rule_new(struct nlattr **attrs, struct netlink_ext_ack *ack)
{
	static const u8 stack_depths[] = {
		[KTRAIL_STACKS_OUTERMOST] = 1,
		[KTRAIL_STACKS_NONE] = 0,
		[KTRAIL_STACKS_ALL] = KTRAIL_MAX_DEPTH,
	};
	const struct nlattr *stacks = attrs[KTRAIL_A_STACKS], *note = attrs[KTRAIL_A_NOTE];
	struct kt_rule *rule = kzalloc(sizeof(*rule), GFP_KERNEL);
	int err;

	if (!rule)
		return ERR_PTR(-ENOMEM);
	INIT_LIST_HEAD(&rule->targets);
	rule->stack_depths = stack_depths[stacks ? nla_get_u32(stacks) : KTRAIL_STACKS_OUTERMOST];
	rule->limited = attrs[KTRAIL_A_COUNT] || attrs[KTRAIL_A_DURATION];
	atomic64_set(&rule->budget, get_limit(attrs[KTRAIL_A_COUNT]));
	rule->duration = get_limit(attrs[KTRAIL_A_DURATION]);
	rule->note = kstrdup(note ? nla_data(note) : "", GFP_KERNEL);
	err = rule->note ? kt_whom_parse(&rule->whom, attrs, ack) : -ENOMEM;
	if (err) {
		kt_rule_free(rule);
		return ERR_PTR(err);
	}
	return rule;
}

/* Takes all of @targets, or none. */
int kt_rule_add_targets(struct kt_rule *rule, struct list_head *targets,
			struct netlink_ext_ack *ack)
{
	unsigned int count = rule->target_count;
	const struct list_head *node;

	list_for_each(node, targets)
		count++;
	if (count > KTRAIL_MAX_TARGETS)
		return kt_fail(ack, -E2BIG,
			       "more than " __stringify(KTRAIL_MAX_TARGETS) " targets; use globs");
	list_splice_tail_init(targets, &rule->targets);
	rule->target_count = count;
	return 0;
}

void kt_rule_free(struct kt_rule *rule)
{
	if (!rule)
		return;
	kt_target_free_all(&rule->targets);
	kt_whom_free(&rule->whom);
	kfree(rule->note);
	kfree(rule);
}

/* Returns how many symbols it marked, or an error. */
static int mark_target(const struct kt_target *target, struct kt_object *object, u32 bit)
{
	int marked = 0, err = kt_object_index(object);
	struct kt_symbol *symbol;
	u32 cursor = 0;

	if (err)
		return err;
	while ((symbol = kt_target_next(target, object, &cursor))) {
		int label = symbol->label;

		if (!symbol->site)
			continue;
		if (!symbol->rules)
			label = kt_label_intern(kt_symbol_name(&object->symbols, symbol),
						kt_object_module(object));
		if (label < 0)
			return label;
		symbol->label = label;
		symbol->rules |= bit;
		marked++;
	}
	return marked;
}

/* Returns whether it marked anything, or an error. */
static int mark(struct kt_object *object, u32 rules)
{
	const struct kt_target *target;
	struct kt_rule *rule;
	bool any = false;
	u32 left;

	kt_for_each_rule(rule, rules, left) {
		list_for_each_entry(target, &rule->targets, list) {
			int marked = 0;

			if (kt_target_covers(target, object))
				marked = mark_target(target, object, rule->bit);
			if (marked < 0)
				return marked;
			any |= marked;
			cond_resched();
		}
	}
	return any;
}

int kt_rule_mark_object(struct kt_object *object)
{
	return mark(object, kt_rules_known);
}

static void unmark(u32 rules)
{
	struct kt_object *object;
	struct kt_symbol *symbol;

	kt_for_each_symbol(object, symbol)
		symbol->rules &= ~rules;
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

	unmark(rule->bit);
	kt_for_each_object(object) {
		int marked = mark(object, rule->bit);

		if (marked < 0)
			return marked;
	}
	return kt_hooks_update(ack);
}

int kt_rule_start(struct kt_rule *rule, struct kt_session *session, struct netlink_ext_ack *ack)
{
	unsigned int id;
	int err;

	lockdep_assert_held(&kt_lock);
	if (kt_rules_known == U32_MAX)
		return kt_fail(ack, -ENOSPC,
			       "all " __stringify(
				       KTRAIL_MAX_RULES) " rules are in use; "
							 "end a trace or remove standing hooks");
	id = ffz(kt_rules_known);
	rule->bit = BIT(id);
	rule->session = session->id;
	rule->session_bit = BIT(session->id);
	kt_rules[id] = rule;
	/* No CPU may see the bit before the rule. */
	kt_cpu_sync();
	WRITE_ONCE(kt_rules_known, kt_rules_known | rule->bit);
	if (session->standing)
		WRITE_ONCE(kt_rules_standing, kt_rules_standing | rule->bit);

	err = kt_rule_retarget(rule, ack);
	if (err) {
		kt_rule_stop(rule->bit);
		return err;
	}
	rule->deadline = sched_clock() + rule->duration;
	/* Pairs with the interrupt of kt_cpu_sync(), or a CPU that happens to look sooner. */
	smp_store_release(&live, live | rule->bit);
	kt_cpu_sync();
	return 0;
}

/* The rules become drafts again. Calls in flight still have their returns recorded. */
void kt_rule_stop(u32 rules)
{
	struct kt_rule *rule;
	u32 left;

	lockdep_assert_held(&kt_lock);
	WRITE_ONCE(live, live & ~rules);
	WRITE_ONCE(kt_rules_known, kt_rules_known & ~rules);
	kt_cpu_sync();
	WRITE_ONCE(kt_rules_standing, kt_rules_standing & ~rules);
	kt_for_each_rule(rule, rules, left) {
		kt_rules[__ffs(left)] = NULL;
		rule->bit = 0;
	}
	unmark(rules);
	/* If this fails, the hooks stay, unused, until the next update. */
	kt_hooks_update(NULL);
}
