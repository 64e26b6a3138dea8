// SPDX-License-Identifier: GPL-2.0
/* Makes ftrace and the hook table agree with the symbols that rules have selected. */
#include <linux/slab.h>

#include "arch.h"
#include "compat/ftrace.h"
#include "core/cpu.h"
#include "core/error.h"
#include "core/lock.h"
#include "core/rule.h"
#include "symbols/index.h"
#include "symbols/object.h"
#include "trace/backtrace.h"
#include "trace/call.h"
#include "trace/hooks.h"
#include "trace/instants.h"

static struct kt_hook_table empty = { .hooks = { {} } };
struct kt_hook_table *kt_hook_table = &empty;
u8 kt_prefilter[KT_PREFILTER_SIZE];

bool kt_hooks_is_message(const char *name)
{
	return !strcmp(name, KTRAIL_LOG_TRACEPOINT) || !strcmp(name, KTRAIL_EXTACK_TRACEPOINT);
}

static enum kt_role role_by_name(const char *name)
{
	static const char *const interrupts[] = {
		"irq_enter_rcu",
		"irq_exit_rcu",
		"*irqentry_exit_cond_resched",
		"*preempt_schedule_irq", /* where the one above is inlined */
		"rcu_irq_exit_check_preempt",
		"__hrtimer_rearm_deferred",
		NULL,
	};
	static const char *const softirqs[] = { "handle_softirqs", "__do_softirq", NULL };
	static const char *const unloaders[] = { "*sys_delete_module*", KT_ARCH_SYSCALL_CALLERS,
						 NULL };

	if (kt_name_is_among(name, interrupts))
		return KT_ROLE_INTERRUPT;
	if (!strcmp(name, "preempt_count_add"))
		return KT_ROLE_PREEMPT_COUNT;
	if (kt_hooks_is_message(name))
		return KT_ROLE_MESSAGE;
	if (kt_name_is_among(name, softirqs))
		return KT_ROLE_SOFTIRQ;
	return kt_name_is_among(name, unloaders) ? KT_ROLE_UNLOAD : KT_ROLE_NONE;
}

/* Remembered, since a graph asks this of every function whenever any hook changes. */
static enum kt_role role_of(const struct kt_object *object, struct kt_symbol *symbol)
{
	if (!symbol->role_known) {
		symbol->role = role_by_name(kt_symbol_name(&object->symbols, symbol));
		symbol->role_known = true;
	}
	return symbol->role;
}

bool kt_hooks_want(const struct kt_symbol *symbol)
{
	return symbol->rules || symbol->excluded || symbol->callees || symbol->observers ||
	       symbol->callbacks;
}

static unsigned int count_selected(void)
{
	const struct kt_object *object;
	const struct kt_symbol *symbol;
	unsigned int count = 0;

	kt_for_each_symbol(object, symbol)
		count += kt_hooks_want(symbol);
	return count;
}

/* Returns how many @sites there are for ftrace: several symbols may share one. */
static unsigned int fill(struct kt_hook_table *table, unsigned long *sites)
{
	const struct kt_object *object;
	struct kt_symbol *symbol;
	unsigned int count = 0;

	kt_for_each_symbol(object, symbol) {
		struct kt_hook *hook;

		if (!kt_hooks_want(symbol))
			continue;
		hook = kt_hooks_probe(table, symbol->site);
		if (!hook->site) {
			hook->site = symbol->site;
			hook->tracepoint = symbol->tracepoint;
			if (!symbol->tracepoint)
				sites[count++] = symbol->site;
			hook->label = symbol->label;
			hook->role = role_of(object, symbol);
		}
		hook->rules |= symbol->rules;
		hook->excluded |= symbol->excluded;
		hook->observers |= symbol->observers;
		hook->callees |= symbol->callees | symbol->rules | symbol->excluded;
		if (hook->excluded && !hook->role)
			hook->role = KT_ROLE_EXCLUDED;
		hook->match_key = hook->role || hook->observers ?
					  0 :
					  KT_MATCH_TARGET(hook->rules) |
						  KT_MATCH_CALLEE(hook->callees & ~hook->rules);
	}
	return count;
}

/* Setting a filter of every function takes ftrace a good while, even if nothing changes. */
static bool is_armed(const unsigned long *sites, unsigned int count)
{
	if (count != kt_hook_table->count)
		return false;
	while (count && kt_hooks_probe(kt_hook_table, sites[count - 1])->site)
		count--;
	return !count;
}

static int arm(unsigned long *sites, unsigned int count, struct netlink_ext_ack *ack)
{
	int err = 0;

	if (count)
		err = kt_backtrace_start() ?:
			      kt_ftrace_set_sites(kt_call_from_ftrace, kt_arch_entry_trampoline(),
						  sites, count);
	else
		kt_ftrace_clear();
	if (err == -EBUSY)
		return kt_fail(ack, err, "ftrace is off; run sysctl kernel.ftrace_enabled=1");
	return err ? kt_fail(ack, err, "ftrace refused the functions; see dmesg") : 0;
}

/* A bucket that matters before and after is never seen clear: bit 1 is the new, bit 0 the old. */
static void update_prefilter(const struct kt_hook_table *table)
{
	const struct kt_hook *hook;
	struct kt_rule *rule;
	u32 left, gated = 0;
	u8 *bucket;

	kt_for_each_rule(rule, kt_rules_known, left)
		gated |= rule->gated ? rule->bit : 0;
	for (hook = table->hooks; hook <= table->hooks + table->mask; hook++) {
		if (hook->rules & ~gated || hook->excluded || hook->observers ||
		    hook->role == KT_ROLE_INTERRUPT)
			WRITE_ONCE(kt_prefilter[kt_prefilter_index(hook->site)], 2);
	}
	for (bucket = kt_prefilter; bucket < kt_prefilter + KT_PREFILTER_SIZE; bucket++) {
		if (*bucket)
			WRITE_ONCE(*bucket, *bucket >> 1);
	}
}

void kt_hook_observe(struct kt_hook *hook, u32 rules)
{
	u8 *bucket = &kt_prefilter[kt_prefilter_index(hook->site)];

	if ((READ_ONCE(hook->observers) & rules) != rules) {
		WRITE_ONCE(hook->match_key, 0);
		atomic_or(rules, (atomic_t *)&hook->observers);
	}
	if (!READ_ONCE(*bucket))
		WRITE_ONCE(*bucket, 1);
}

static void mark_hooks(struct kt_hook_table *table)
{
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, kt_rules_live, left) {
		if (rule->kind->mark_hooks)
			rule->kind->mark_hooks(rule, table);
	}
}

static void publish(struct kt_hook_table *table)
{
	struct kt_hook_table *old = kt_hook_table;

	mark_hooks(table);
	update_prefilter(table);
	/* Pairs with the address dependency in kt_hooks_find(). */
	smp_store_release(&kt_hook_table, table);
	kt_cpu_sync();
	mark_hooks(table); /* what has come to be observed meanwhile */
	if (old != &empty)
		kvfree(old);
}

/* All or nothing. It cannot fail when no symbol is selected. */
int kt_hooks_update(struct netlink_ext_ack *ack)
{
	const unsigned int selected = count_selected();
	struct kt_hook_table *table;
	unsigned long *sites, size;
	int err = -ENOMEM;

	lockdep_assert_held(&kt_lock);
	if (kt_instants_update(ack))
		return -EINVAL;
	if (!selected) {
		kt_ftrace_clear();
		publish(&empty);
		return 0;
	}
	size = roundup_pow_of_two(max(2 * selected, 64U));
	table = kvzalloc(struct_size(table, hooks, size), GFP_KERNEL);
	sites = kvmalloc_array(selected, sizeof(*sites), GFP_KERNEL);
	if (table && sites) {
		table->mask = size - 1;
		table->count = fill(table, sites);
		err = is_armed(sites, table->count) ? 0 : arm(sites, table->count, ack);
	}
	kvfree(sites);
	if (err)
		kvfree(table);
	else
		publish(table);
	return err;
}

/* Silences the hooks in code that is about to go, without needing memory. */
void kt_hooks_drop(const struct module *module, bool init_only)
{
	struct kt_hook *hook = kt_hook_table->hooks;

	lockdep_assert_held(&kt_lock);
	for (; hook <= kt_hook_table->hooks + kt_hook_table->mask; hook++) {
		if (kt_module_covers(module, hook->site, init_only)) {
			WRITE_ONCE(hook->rules, 0);
			WRITE_ONCE(hook->excluded, 0);
			WRITE_ONCE(hook->callees, 0);
			WRITE_ONCE(hook->observers, 0);
			WRITE_ONCE(hook->match_key, 0);
		}
	}
}
