// SPDX-License-Identifier: GPL-2.0
/* Standing hooks, from netlink and from the hook= parameter. They do not pin the module. */
#include <linux/slab.h>

#include "control/program.h"
#include "control/reclaim.h"
#include "control/rule.h"
#include "control/session.h"
#include "control/standing.h"
#include "control/sweep.h"
#include "control/tracing.h"
#include "core/error.h"
#include "core/lock.h"
#include "core/rule.h"
#include "core/session.h"
#include "core/task_filter.h"
#include "symbols/target.h"

static char *hook;
module_param(hook, charp, 0444);
MODULE_PARM_DESC(hook,
		 "Standing hooks: NAME, MODULE:NAME, sys:NAME, t:NAME or globs, split by commas");

struct kt_session *kt_standing;

/* Moves the targets of @rule that are in @others to @out. */
static void take_out(struct kt_rule *rule, const struct list_head *others, struct list_head *out)
{
	struct kt_target *target, *next;

	list_for_each_entry_safe(target, next, &rule->targets, list) {
		if (kt_target_is_listed(others, target->text)) {
			list_move_tail(&target->list, out);
			rule->target_count--;
		}
		cond_resched();
	}
}

static void end_if_unused(void)
{
	struct kt_session *session = kt_standing;

	if (!session || kt_rules_standing)
		return;
	kt_standing = NULL;
	kt_session_stop(session);
	kt_session_put(session);
}

static bool plain(const struct kt_rule *rule)
{
	return kt_task_filter_is_everyone(&rule->filter) && !rule->filter.cpus && !rule->limited &&
	       rule->depths == U8_MAX && !kt_rule_has_conditions(rule) && !rule->graph &&
	       !rule->entry_only;
}

/* Rules are few, so hooks that are added one by one with no filter share one. */
static struct kt_rule *find_twin(const struct kt_rule *draft)
{
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, kt_rules_standing, left) {
		if (plain(rule) && plain(draft) && rule->stack_depths == draft->stack_depths &&
		    !strcmp(rule->comment, draft->comment) &&
		    rule->target_count + draft->target_count <= KTRAIL_MAX_TARGETS)
			return rule;
	}
	return NULL;
}

static int merge(struct kt_rule *rule, struct kt_rule *draft, struct netlink_ext_ack *ack)
{
	struct list_head *last = rule->targets.prev;
	LIST_HEAD(spare);
	int err;

	take_out(draft, &rule->targets, &spare);
	kt_target_free_all(&spare);
	list_splice_tail_init(&draft->targets, &rule->targets);
	err = kt_rule_retarget(rule, ack);
	if (err) {
		while (last->next != &rule->targets)
			list_move_tail(last->next, &draft->targets);
		kt_rule_retarget(rule, NULL);
		return err;
	}
	rule->target_count += draft->target_count;
	kt_rule_free(draft);
	return 0;
}

struct kt_rule *kt_standing_add(struct kt_rule *draft, u32 ring_size, struct netlink_ext_ack *ack)
{
	struct kt_rule *twin = find_twin(draft);
	int err;

	lockdep_assert_held(&kt_lock);
	if (!kt_standing) {
		struct kt_session *session =
			kt_session_new(true, (struct kt_sizes){ ring_size }, ack);

		if (IS_ERR(session))
			return ERR_CAST(session);
		kt_standing = session;
	}
	err = twin ? merge(twin, draft, ack) : kt_rule_start(draft, kt_standing, ack);
	end_if_unused();
	return err ? ERR_PTR(err) : twin ?: draft;
}

bool kt_standing_has(const char *target)
{
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, kt_rules_standing, left) {
		if (kt_target_is_listed(&rule->targets, target))
			return true;
	}
	return false;
}

static int remove_from(struct kt_rule *rule, const struct list_head *targets,
		       struct netlink_ext_ack *ack)
{
	LIST_HEAD(removed);

	take_out(rule, targets, &removed);
	if (list_empty(targets) || !rule->target_count) {
		kt_target_free_all(&removed);
		kt_rule_stop(rule->bit);
		kt_rule_free(rule);
		return 0;
	}
	if (list_empty(&removed))
		return 0;
	kt_target_free_all(&removed);
	return kt_rule_retarget(rule, ack);
}

int kt_standing_remove(const struct list_head *targets, struct netlink_ext_ack *ack)
{
	struct kt_rule *rule;
	int err = 0;
	u32 left;

	lockdep_assert_held(&kt_lock);
	kt_for_each_rule(rule, kt_rules_standing, left)
		err = remove_from(rule, targets, ack) ?: err;
	end_if_unused();
	kt_sweep_request();
	kt_reclaim();
	return err;
}

static int check_target(const struct kt_target *target)
{
	struct netlink_ext_ack ack = {};
	int err = kt_target_check(target, &ack);

	if (ack._msg)
		pr_err("hook=%s: %s\n", target->text, ack._msg);
	return err;
}

static int add_from_parameter(struct kt_rule *draft, char *list, struct netlink_ext_ack *ack)
{
	const struct kt_target *target;
	LIST_HEAD(targets);
	const char *text;
	int err = 0;

	while (!err && (text = strsep(&list, ",")))
		err = *text ? kt_target_add(&targets, text, ack) : 0;
	list_for_each_entry(target, &targets, list)
		err = err ?: check_target(target);
	err = err ?: kt_rule_add_targets(draft, &targets, NULL, ack);
	err = err ?: kt_programs_add_result(&draft->programs);
	kt_target_free_all(&targets);
	if (err)
		return err;
	if (!draft->target_count)
		return kt_fail(ack, -EINVAL, "no function is named");
	if (kt_locked_down())
		return kt_fail(ack, -EPERM, "the kernel is locked down for confidentiality");
	return PTR_ERR_OR_ZERO(kt_standing_add(draft, KTRAIL_DEFAULT_STANDING_RING_SIZE, ack));
}

int __init kt_standing_init(void)
{
	struct netlink_ext_ack ack = {};
	struct kt_rule *draft;
	char *list;
	int err;

	if (!hook || !*hook)
		return 0;
	draft = kt_rule_new_plain();
	if (!draft)
		return -ENOMEM;
	list = kstrdup(hook, GFP_KERNEL);
	mutex_lock(&kt_lock);
	err = list ? add_from_parameter(draft, list, &ack) : -ENOMEM;
	mutex_unlock(&kt_lock);
	kfree(list);
	if (err)
		kt_rule_free(draft);
	if (err && ack._msg)
		pr_err("hook=%s: %s\n", hook, ack._msg);
	return err;
}

void kt_standing_exit(void)
{
	LIST_HEAD(all);

	mutex_lock(&kt_lock);
	kt_standing_remove(&all, NULL);
	mutex_unlock(&kt_lock);
}
