// SPDX-License-Identifier: GPL-2.0
/* Finds the symbols that rules' targets mean, and has them hooked. */
#include <linux/sched/signal.h>

#include "control/rule.h"
#include "core/rule.h"
#include "symbols/index.h"
#include "symbols/object.h"
#include "symbols/target.h"
#include "trace/hooks.h"
#include "uprobes/uprobe.h"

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
		if (!(kt_rules_live & rule->bit) && fatal_signal_pending(current))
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

void kt_rule_deselect(u32 rules)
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

	kt_rule_deselect(rule->bit);
	kt_for_each_object(object) {
		int selected = select_in(object, rule->bit);

		if (selected < 0)
			return selected;
	}
	return kt_hooks_update(ack);
}
