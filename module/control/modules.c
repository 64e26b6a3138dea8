// SPDX-License-Identifier: GPL-2.0
/*
 * Follows modules as they load and unload. A module is hooked before its init function runs. Its init
 * text is dropped when that returns, and the rest when it unloads: ftrace would otherwise arm the same
 * addresses in the next module.
 */
#include <linux/module.h>

#include "control/link.h"
#include "control/modules.h"
#include "control/reload.h"
#include "control/rule.h"
#include "core/cpu.h"
#include "core/lock.h"
#include "probes/probe.h"
#include "symbols/index.h"
#include "symbols/object.h"
#include "symbols/stack_names.h"
#include "trace/hooks.h"

static void arrive(const struct module *module, bool initialising)
{
	struct kt_object *object = kt_object_add(module, GFP_KERNEL);
	int found = -ENOMEM;

	if (object) {
		object->initialising = initialising;
		kt_link_rules();
		found = kt_rule_select_in(object);
		kt_probes_arm_in(object, false);
	}
	if (found > 0)
		found = kt_hooks_update(NULL);
	/* Tracing never stops a module from loading. */
	if (found < 0)
		pr_warn("cannot hook module %s (error %d); its calls will be missing\n",
			module->name, found);
}

static void drop_text(struct kt_object *object, bool init_only)
{
	struct kt_symbol *symbol = object->symbols.all;
	bool hooked = false;

	for (; symbol < object->symbols.all + object->symbols.count; symbol++) {
		if (!kt_module_covers(object->module, symbol->site, init_only))
			continue;
		hooked |= kt_hooks_want(symbol);
		kt_symbol_deselect(symbol, U32_MAX);
		/* The update still has to detach from a tracepoint. */
		if (!symbol->attached)
			symbol->site = 0;
	}
	kt_probes_drop(object->module, init_only);
	if (hooked) {
		kt_hooks_drop(object->module, init_only);
		kt_hooks_update(NULL);
	}
}

static struct notifier_block going;

static int on_module(struct notifier_block *block, unsigned long state, void *data)
{
	const struct module *module = data;
	struct kt_object *object;

	if (module == THIS_MODULE || (state == MODULE_STATE_GOING) != (block == &going))
		return NOTIFY_DONE;
	mutex_lock(&kt_lock);
	/* Setting a graph's filter takes several calls for each function, which the loader did not make. */
	kt_cpu_own_work(true);
	object = kt_object_find(module);
	if (state != MODULE_STATE_COMING)
		kt_stack_retire(module, state == MODULE_STATE_LIVE);
	if (!object && state != MODULE_STATE_GOING) {
		arrive(module, state == MODULE_STATE_COMING);
	} else if (object && state == MODULE_STATE_LIVE) {
		object->initialising = false;
		drop_text(object, true);
		kt_probes_arm_in(object, true);
	} else if (object && state == MODULE_STATE_GOING) {
		drop_text(object, false);
		kt_object_discard(object);
	}
	kt_cpu_own_work(false);
	mutex_unlock(&kt_lock);
	kt_reload_notify(module, state);
	return NOTIFY_DONE;
}

/* A module's tracepoints work only between the kernel's own notifiers, of priorities up to 1. */
static struct notifier_block coming = { .notifier_call = on_module };
static struct notifier_block going = { .notifier_call = on_module, .priority = 2 };

/*
 * The kernel's list of modules is private, but each has a folder in /sys/module beside ours. One
 * that is not live yet will be announced, and one that is live cannot go unannounced.
 */
static int add_loaded(void)
{
	struct kset *kset = THIS_MODULE->mkobj.kobj.kset;
	struct module_kobject *folder;
	int err = 0;

	spin_lock(&kset->list_lock);
	list_for_each_entry(folder, &kset->list, kobj.entry) {
		const struct module *module = folder->mod;

		if (module && READ_ONCE(module->state) == MODULE_STATE_LIVE &&
		    !kt_object_find(module) && !kt_object_add(module, GFP_ATOMIC))
			err = -ENOMEM;
	}
	spin_unlock(&kset->list_lock);
	return err;
}

int __init kt_modules_init(void)
{
	int err = kt_object_add(NULL, GFP_KERNEL) ? register_module_notifier(&going) : -ENOMEM;

	err = err ?: register_module_notifier(&coming);
	mutex_lock(&kt_lock);
	err = err ?: add_loaded();
	mutex_unlock(&kt_lock);
	if (err)
		kt_modules_exit();
	return err;
}

void kt_modules_exit(void)
{
	struct kt_object *object, *next;

	unregister_module_notifier(&coming);
	unregister_module_notifier(&going);
	list_for_each_entry_safe(object, next, &kt_objects, list)
		kt_object_discard(object);
}
