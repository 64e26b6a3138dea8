// SPDX-License-Identifier: GPL-2.0
/* Finds the symbols that rules' targets mean, and has them hooked. */
#include <linux/sched/signal.h>

#include "control/rule.h"
#include "core/rule.h"
#include "probes/probe.h"
#include "symbols/index.h"
#include "symbols/object.h"
#include "symbols/target.h"
#include "trace/hooks.h"
#include "uprobes/uprobe.h"

/* The set of rules in @symbol that one of @rule's lists adds to. */
static u32 *set_for(struct kt_symbol *symbol, const struct kt_rule *rule,
		    const struct list_head *list)
{
	if (list == &rule->targets)
		return &symbol->rules;
	if (list == &rule->observed)
		return &symbol->observers;
	return list == &rule->exclusions ? &symbol->excluded : &symbol->callees;
}

/* This and the next three return whether they selected anything, or an error. */
static int select_target(const struct kt_target *target, struct kt_object *object,
			 const struct kt_rule *rule, const struct list_head *list)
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
			*set_for(symbol, rule, list) |= rule->bit;
		any = true;
	}
	return err ?: any;
}

static int select_list(const struct kt_rule *rule, struct kt_object *object,
		       const struct list_head *list)
{
	const struct kt_target *target;
	bool any = false;

	list_for_each_entry(target, list, list) {
		int selected = 0;

		if (kt_target_covers(target, object))
			selected = select_target(target, object, rule, list);
		if (selected < 0)
			return selected;
		any |= selected;
		/* Many globs can take hours. A rule that records already must not be left half selected. */
		if (!(kt_rules_live & rule->bit) && fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return any;
}

/*
 * A tracepoint's iterator and stub run only because a tracer, such as ktrail, has attached to it. So
 * do the functions on the way to a kprobe that needs no trap.
 */
static bool is_kernel_work(const struct kt_rule *rule, const struct kt_object *object,
			   const struct kt_symbol *symbol)
{
	static const char *const to_kprobes[] = { "optimized_callback",	   "opt_pre_handler",
						  "aggr_pre_handler",	   "get_kprobe",
						  "kprobe_ftrace_handler", NULL };
	const char *name = kt_symbol_name(&object->symbols, symbol);

	if (rule->probes && kt_name_is_among(name, to_kprobes))
		return false;
	return symbol->site && !symbol->tracepoint &&
	       (*name != '_' ||
		!(str_has_prefix(name, "__traceiter_") || str_has_prefix(name, "__probestub_")));
}

/* A graph may record any function, and work may be handed off to any. */
static int select_all(const struct kt_rule *rule, struct kt_object *object)
{
	const u32 callees = rule->graph && !rule->callee_count ? rule->bit : 0;
	const u32 callbacks = rule->follow == KTRAIL_FOLLOW_WORK ? rule->bit : 0;
	int err;
	u32 i;

	if (!(callees | callbacks))
		return false;
	err = kt_object_index(object);
	for (i = 0; !err && i < object->symbols.count; i++) {
		struct kt_symbol *symbol = &object->symbols.all[i];

		if (is_kernel_work(rule, object, symbol) &&
		    !(err = kt_object_label(object, symbol))) {
			symbol->callees |= callees;
			symbol->callbacks |= callbacks;
		}
	}
	return err ?: true;
}

/* The tracepoints are the last of an index. */
static int select_messages(const struct kt_rule *rule, struct kt_object *object)
{
	struct kt_symbol *symbol;
	int err;

	if (!rule->graph || !rule->errors || object->module)
		return false;
	err = kt_object_index(object);
	for (symbol = object->symbols.all + object->symbols.count;
	     !err && symbol-- > object->symbols.all && symbol->tracepoint;) {
		if (kt_hooks_is_message(kt_symbol_name(&object->symbols, symbol)) &&
		    !(err = kt_object_label(object, symbol)))
			symbol->callees |= rule->bit;
	}
	return err ?: true;
}

static int select_in(struct kt_object *object, u32 rules)
{
	struct kt_rule *rule;
	int any = false;
	u32 left;

	/* An error stays negative whatever is added to it. */
	kt_for_each_rule(rule, rules, left) {
		any |= any < 0 ? 0 : select_list(rule, object, &rule->targets);
		any |= any < 0 ? 0 : select_list(rule, object, &rule->exclusions);
		any |= any < 0 ? 0 : select_list(rule, object, &rule->callees);
		any |= any < 0 ? 0 : select_list(rule, object, &rule->observed);
		any |= any < 0 ? 0 : select_all(rule, object);
		any |= any < 0 ? 0 : select_messages(rule, object);
		if (rule->kind->select)
			any |= any < 0 ? 0 : rule->kind->select(rule, object);
	}
	return any < 0 ? -ENOMEM : any;
}

int kt_rule_select_in(struct kt_object *object)
{
	return select_in(object, kt_rules_known);
}

void kt_rule_deselect(u32 rules)
{
	struct kt_object *object;
	struct kt_symbol *symbol;

	kt_for_each_symbol(object, symbol)
		kt_symbol_deselect(symbol, rules);
}

unsigned int kt_rule_count_functions(const struct kt_rule *rule)
{
	const struct kt_hook *hook = kt_hook_table->hooks;
	unsigned int count = kt_probes_count(rule, NULL);

	for (; hook <= kt_hook_table->hooks + kt_hook_table->mask; hook++)
		count += !!(hook->rules & rule->bit);
	return count;
}

/* Hooks what the rule's targets now say, and nothing else. */
int kt_rule_retarget(struct kt_rule *rule, struct netlink_ext_ack *ack)
{
	struct kt_object *object;

	kt_probes_retarget(rule);
	kt_rule_deselect(rule->bit);
	kt_for_each_object(object) {
		int selected = select_in(object, rule->bit);

		if (selected < 0)
			return selected;
	}
	return kt_hooks_update(ack);
}
