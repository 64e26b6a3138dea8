// SPDX-License-Identifier: GPL-2.0
/* Makes ftrace and the hook table agree with the symbols that rules have marked. */
#include <linux/ftrace.h>
#include <linux/slab.h>

#include "call.h"
#include "cpu.h"
#include "engine.h"
#include "hooks.h"
#include "object.h"

static struct ftrace_ops ops;
static bool registered;

static struct kt_hook_table empty = { .hooks = { {} } };
struct kt_hook_table *kt_hook_table = &empty;
u8 kt_hook_sieve[KT_HOOK_SIEVE_SIZE];

static enum kt_role role_of(const char *name)
{
	if (!strcmp(name, "irq_enter_rcu") || !strcmp(name, "irq_exit_rcu") ||
	    !strcmp(name, "raw_irqentry_exit_cond_resched"))
		return KT_ROLE_INTERRUPT;
	if (!strcmp(name, "handle_softirqs") || !strcmp(name, "__do_softirq"))
		return KT_ROLE_SOFTIRQ;
	if (strstr(name, "sys_delete_module") || strstr(name, "_sys_call"))
		return KT_ROLE_UNLOAD;
	return KT_ROLE_NONE;
}

bool kt_hooks_want(const struct kt_symbol *symbol)
{
	return symbol->rules || symbol->excluded ||
	       (kt_rules_graph && symbol->site && symbol->label);
}

static unsigned int count_marked(void)
{
	const struct kt_object *object;
	const struct kt_symbol *symbol;
	unsigned int count = 0;

	kt_for_each_symbol(object, symbol)
		count += kt_hooks_want(symbol);
	return count;
}

/* Returns how many @sites there are: several symbols may share one. */
static unsigned int fill(struct kt_hook_table *table, unsigned long *sites)
{
	const struct kt_object *object;
	const struct kt_symbol *symbol;
	unsigned int count = 0;

	kt_for_each_symbol(object, symbol) {
		struct kt_hook *hook;

		if (!kt_hooks_want(symbol))
			continue;
		hook = kt_hooks_probe(table, symbol->site);
		if (!hook->site) {
			hook->site = sites[count++] = symbol->site;
			hook->label = symbol->label;
			hook->role = role_of(kt_symbol_name(&object->symbols, symbol));
		}
		hook->rules |= symbol->rules;
		hook->excluded |= symbol->excluded;
		if (hook->excluded && !hook->role)
			hook->role = KT_ROLE_EXCLUDED;
	}
	return count;
}

/* ftrace leaves the freed filter in the ops, and would free it again. */
static void reset_ops(void)
{
	ftrace_free_filter(&ops);
	memset(&ops, 0, sizeof(ops));
}

/* Setting a filter of every function takes ftrace a good while, even if nothing changes. */
static bool is_armed(const unsigned long *sites, unsigned int count)
{
	if (!registered || count != kt_hook_table->count)
		return false;
	while (count && kt_hooks_probe(kt_hook_table, sites[count - 1])->site)
		count--;
	return !count;
}

static int arm(unsigned long *sites, unsigned int count, struct netlink_ext_ack *ack)
{
	int err = ftrace_set_filter_ips(&ops, sites, count, 0, 1);

	if (err)
		return kt_fail(ack, err, "ftrace refused the functions; see dmesg");
	if (registered)
		return 0;
	ops.func = kt_call_enter;
	/* This makes kernel.ftrace_enabled=0 an error, where it would otherwise be silence. */
	ops.flags |= FTRACE_OPS_FL_PERMANENT;
	err = register_ftrace_function(&ops);
	registered = !err;
	if (!err)
		return 0;
	reset_ops();
	if (err == -EBUSY)
		return kt_fail(ack, err, "ftrace is off; run sysctl kernel.ftrace_enabled=1");
	return kt_fail(ack, err, "ftrace refused the hook; see dmesg");
}

/* An empty filter would hook everything, so the ops goes before its last address does. */
static void disarm(void)
{
	if (!registered)
		return;
	WARN_ON_ONCE(unregister_ftrace_function(&ops));
	reset_ops();
	registered = false;
}

/* A place that matters before and after is never seen clear: bit 1 is the new, bit 0 the old. */
static void update_sieve(const struct kt_hook_table *table)
{
	const struct kt_hook *hook;
	u8 *place;

	for (hook = table->hooks; hook <= table->hooks + table->mask; hook++) {
		if (hook->rules || hook->role)
			WRITE_ONCE(kt_hook_sieve[kt_hooks_sieve_index(hook->site)], 2);
	}
	for (place = kt_hook_sieve; place < kt_hook_sieve + KT_HOOK_SIEVE_SIZE; place++) {
		if (*place)
			WRITE_ONCE(*place, *place >> 1);
	}
}

static void publish(struct kt_hook_table *table)
{
	struct kt_hook_table *old = kt_hook_table;

	update_sieve(table);
	/* Pairs with the address dependency in kt_hooks_find(). */
	smp_store_release(&kt_hook_table, table);
	kt_cpu_sync();
	if (old != &empty)
		kvfree(old);
}

/* All or nothing. It cannot fail when no symbol is marked. */
int kt_hooks_update(struct netlink_ext_ack *ack)
{
	const unsigned int marked = count_marked();
	struct kt_hook_table *table;
	unsigned long *sites, size;
	int err = -ENOMEM;

	lockdep_assert_held(&kt_lock);
	if (!marked) {
		disarm();
		publish(&empty);
		return 0;
	}
	size = roundup_pow_of_two(max(2 * marked, 64U));
	table = kvzalloc(struct_size(table, hooks, size), GFP_KERNEL);
	sites = kvmalloc_array(marked, sizeof(*sites), GFP_KERNEL);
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
			WRITE_ONCE(hook->label, 0);
		}
	}
}
