// SPDX-License-Identifier: GPL-2.0
/* The C interface for other modules. Each attached hook is a rule that belongs to no session. */
#include <linux/module.h>
#include <linux/slab.h>

#include "control/reclaim.h"
#include "control/rule.h"
#include "control/tracing.h"
#include "core/error.h"
#include "core/lock.h"
#include "core/rule.h"
#include "core/stack.h"
#include "include/ktrail/hook.h"
#include "symbols/object.h"
#include "symbols/target.h"
#include "trace/handler.h"

static int set_target(struct kt_rule *rule, const char *text, struct netlink_ext_ack *ack)
{
	int err;

	kt_target_free_all(&rule->targets);
	err = kt_target_add(&rule->targets, text, ack);
	if (err)
		return err;
	list_first_entry(&rule->targets, struct kt_target, list)->exact = true;
	rule->target_count = 1;
	return 0;
}

/* Handlers suit one prototype, so a name must mean one function, whatever is loaded later. */
static int add_target(struct kt_rule *rule, const char *text, struct netlink_ext_ack *ack)
{
	const struct kt_target *target;
	const struct kt_object *home;
	char *full;
	int err;

	if (strpbrk(text, "*?["))
		return kt_fail(ack, -EINVAL, "handlers take one function, not a glob");
	if (str_has_prefix(text, KTRAIL_TRACEPOINT_PREFIX))
		return kt_fail(ack, -EINVAL, "handlers take a function, not a tracepoint");
	err = set_target(rule, text, ack);
	target = list_first_entry_or_null(&rule->targets, struct kt_target, list);
	err = err ?: kt_target_check(target, ack);
	if (!err && kt_target_count(target) > 1)
		err = kt_fail(ack, -ENOTUNIQ, "several functions have that name; try MODULE:NAME");
	if (err || target->module)
		return err;
	home = kt_target_home(target);
	full = kasprintf(GFP_KERNEL, "%s:%s", home->module ? home->module->name : "vmlinux", text);
	err = full ? set_target(rule, full, ack) : -ENOMEM;
	kfree(full);
	return err;
}

static int start(struct kt_rule *rule, struct ktrail_hook *hook, struct netlink_ext_ack *ack)
{
	int err;

	if (hook->private)
		return kt_fail(ack, -EALREADY, "it is attached already");
	if (!hook->function || hook->argument_count > KTRAIL_MAX_ARGUMENTS)
		return kt_fail(ack, -EINVAL, "a hook has a function, and up to 12 arguments");
	if (kt_locked_down())
		return kt_fail(ack, -EPERM, "the kernel is locked down for confidentiality");
	err = add_target(rule, hook->function, ack) ?: kt_tracing_get();
	if (err)
		return err;
	rule->kind = &kt_handlers_kind;
	rule->handlers = hook;
	atomic_long_set(&hook->missed, 0);
	rule->stacks = kt_stacks_new();
	err = rule->stacks ? kt_rule_start(rule, NULL, ack) : -ENOMEM;
	if (err) {
		kt_stacks_free(rule->stacks);
		kt_tracing_put();
	} else {
		hook->private = rule;
	}
	return err;
}

int ktrail_attach(struct ktrail_hook *hook)
{
	struct netlink_ext_ack ack = {};
	struct kt_rule *rule = kt_rule_new_plain();
	int err = -ENOMEM;

	mutex_lock(&kt_lock);
	if (rule)
		err = start(rule, hook, &ack);
	mutex_unlock(&kt_lock);
	if (!err)
		return 0;
	pr_err("cannot attach to %s: %s\n", hook->function ?: "nothing",
	       ack._msg ?: "out of memory");
	kt_rule_free(rule);
	return err;
}
EXPORT_SYMBOL_GPL(ktrail_attach);

void ktrail_detach(struct ktrail_hook *hook)
{
	struct kt_rule *rule;

	mutex_lock(&kt_lock);
	rule = hook->private;
	hook->private = NULL;
	if (rule) {
		kt_rule_stop(rule->bit);
		kt_stacks_free(rule->stacks);
		kt_tracing_put();
		kt_reclaim();
	}
	mutex_unlock(&kt_lock);
	if (rule && atomic_long_read(&hook->missed))
		pr_warn("the handlers of %s missed %ld calls\n", hook->function,
			atomic_long_read(&hook->missed));
	kt_rule_free(rule);
}
EXPORT_SYMBOL_GPL(ktrail_detach);
