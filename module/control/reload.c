// SPDX-License-Identifier: GPL-2.0
/*
 * When another build of a module is loaded, the programs for it go stale. Its load then waits a
 * while for each reader to send new ones, so that even its init function has the right values.
 */
#include <linux/completion.h>
#include <linux/slab.h>
#include <net/netlink.h>

#include "control/link.h"
#include "control/reload.h"
#include "core/lock.h"
#include "core/rule.h"
#include "symbols/build_id.h"

/* On the stack of the task that loads a module. */
struct loader {
	struct task_struct *task;
	unsigned int awaited; /* reloads */
	struct completion resumed;
};

/* One rule's programs are behind one module. */
struct reload {
	struct list_head list;
	const struct kt_programs *programs;
	struct ktrail_build build;
	struct loader *loader; /* NULL once it has gone on */
};

static LIST_HEAD(reloads);

static void end(struct reload *reload)
{
	if (reload->loader && !--reload->loader->awaited)
		complete(&reload->loader->resumed);
	list_del(&reload->list);
	kfree(reload);
}

/* NULL stands for any. */
static bool is_about(const struct reload *reload, const struct kt_programs *programs,
		     const char *module)
{
	return (!programs || reload->programs == programs) &&
	       (!module || !strcmp(reload->build.module, module));
}

void kt_reload_resume(const struct kt_programs *programs, const char *module)
{
	struct reload *reload, *next;

	list_for_each_entry_safe(reload, next, &reloads, list) {
		if (is_about(reload, programs, module))
			end(reload);
	}
}

bool kt_reload_is_waiting(const struct kt_programs *programs, const char *module)
{
	const struct reload *reload;

	list_for_each_entry(reload, &reloads, list) {
		if (is_about(reload, programs, module))
			return reload->loader;
	}
	return false;
}

int kt_reload_describe(const struct kt_programs *programs, struct sk_buff *reply)
{
	const struct reload *reload;

	list_for_each_entry(reload, &reloads, list) {
		if (reload->programs == programs)
			return nla_put(reply, KTRAIL_A_BUILD, sizeof(reload->build), &reload->build) ?:
				       nla_put_u32(reply, KTRAIL_A_PID,
						   reload->loader ?
							   task_tgid_vnr(reload->loader->task) :
							   0);
	}
	return 0;
}

/* Standing hooks have no reader to ask. Without memory, the programs merely stay stale. */
static void begin(const struct module *module, struct loader *loader)
{
	struct ktrail_build build;
	struct reload *reload;
	struct kt_rule *rule;
	u32 left;

	kt_for_each_rule(rule, kt_rules_known & ~kt_rules_standing, left) {
		if (!rule->programs.count)
			continue;
		kt_module_build(module, &build);
		if (!kt_programs_outdated(&rule->programs, &build))
			continue;
		reload = kmalloc(sizeof(*reload), GFP_KERNEL);
		if (!reload)
			continue;
		*reload = (struct reload){ .programs = &rule->programs,
					   .build = build,
					   .loader = loader };
		list_add_tail(&reload->list, &reloads);
		loader->awaited++;
	}
}

static void wait_for_readers(struct loader *loader)
{
	struct reload *reload;

	wait_for_completion_killable_timeout(&loader->resumed, KTRAIL_RELOAD_SECONDS * HZ);
	mutex_lock(&kt_lock);
	list_for_each_entry(reload, &reloads, list) {
		if (reload->loader == loader)
			reload->loader = NULL;
	}
	mutex_unlock(&kt_lock);
}

void kt_reload_notify(const struct module *module, enum module_state state)
{
	struct loader loader = { .task = current };
	bool waits;

	init_completion(&loader.resumed);
	mutex_lock(&kt_lock);
	if (state == MODULE_STATE_COMING)
		begin(module, &loader);
	else
		kt_link_rules();
	if (state == MODULE_STATE_GOING)
		kt_reload_resume(NULL, module->name);
	waits = loader.awaited;
	mutex_unlock(&kt_lock);
	if (waits)
		wait_for_readers(&loader);
}
