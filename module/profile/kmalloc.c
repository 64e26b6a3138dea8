// SPDX-License-Identifier: GPL-2.0
/* Profiles of the kernel's allocations. */
#include <linux/delay.h>

#include "arch.h"
#include "compat/ftrace.h"
#include "core/cpu.h"
#include "core/rule.h"
#include "core/session.h"
#include "profile/profile.h"
#include "trace/allocations.h"
#include "trace/source.h"

static void on_allocation(struct kt_cpu *cpu, struct kt_rule *rule, unsigned long address, u64 size,
			  u16 key_flags, const struct kt_origin *origin)
{
	struct kt_sample *sample;

	if (!origin && rule->frees)
		kt_sample_free(cpu, rule, address, key_flags);
	if (!origin || (rule->frees && key_flags & KTRAIL_KEY_RECLAIMABLE) ||
	    !kt_rule_wants_current(rule, origin->context))
		return;
	sample = kt_sample_start(cpu->scratch, 0, key_flags);
	kt_sample_add_task(sample, cpu, rule, KTRAIL_KEY_TASK, origin);
	kt_sample_finish(sample, cpu, rule, size, address);
}

/* kmem_cache_free_bulk(cache, count, objects), which kfree_bulk() is too, has no tracepoint. */
static void on_bulk_free(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
			 struct ftrace_regs *fregs)
{
	const size_t count = kt_arch_register(fregs, 1);
	void *const *objects = (void *)kt_arch_register(fregs, 2);
	size_t i;

	for (i = 0; i < count; i++)
		kt_allocations_report(objects[i], 0, 0, NULL);
}

/*
 * kfree_rcu() batches its objects for seconds, so they count as freed when it has them. Before 6.3
 * the second argument is the head's offset in the object, unless there is no head.
 */
static void on_rcu_free(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
			struct ftrace_regs *fregs)
{
	const unsigned long head = kt_arch_register(fregs, 0), object = kt_arch_register(fregs, 1);

	kt_allocations_report((void *)(object < PAGE_SIZE ? head - object : object), 0, 0, NULL);
}

static struct free_hook {
	char *function;
	ftrace_func_t callback;
	struct ftrace_ops ops;
} free_hooks[] = { { "kmem_cache_free_bulk", on_bulk_free }, { "kvfree_call_rcu", on_rcu_free } };

static int switch_hook(struct free_hook *hook, bool on)
{
	int err = 0;

	if (on == !!hook->ops.func)
		return 0;
	if (on) {
		hook->ops.func = hook->callback;
		hook->ops.flags = KT_FTRACE_FLAGS;
		err = ftrace_set_filter(&hook->ops, hook->function, strlen(hook->function), 1) ?:
			      register_ftrace_function(&hook->ops);
	} else {
		WARN_ON_ONCE(unregister_ftrace_function(&hook->ops));
	}
	if (err || !on)
		kt_ftrace_reset(&hook->ops);
	return err;
}

/* Hooks the ways of freeing that have no tracepoint, while any rule follows frees. */
static int hook_frees(const struct kt_rule *rule, bool on)
{
	static u32 users;
	int i, err = 0;

	users = on ? users | rule->bit : users & ~rule->bit;

	for (i = 0; i < ARRAY_SIZE(free_hooks) && !err; i++)
		err = switch_hook(&free_hooks[i], users);
	return err;
}

/* An object's last reference often goes through a grace period, a work item, and another period. */
static void await_frees(struct kt_rule *rule)
{
	if (!rule->frees)
		return;
	atomic64_set(&rule->budget, 0);
	WRITE_ONCE(rule->limited, true);
	rcu_barrier();
	msleep(20);
	rcu_barrier();
}

static int start(struct kt_rule *rule, struct kt_session *session, struct netlink_ext_ack *ack)
{
	return kt_allocations_start(rule) ?: hook_frees(rule, rule->frees);
}

static void stop(struct kt_rule *rule)
{
	hook_frees(rule, false);
	kt_allocations_stop(rule);
}

const struct kt_rule_kind kt_kmalloc_kind = {
	.has_tables = true,
	.on_allocation = on_allocation,
	.start = start,
	.before_halt = await_frees,
	.stop = stop,
};
