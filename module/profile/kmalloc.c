// SPDX-License-Identifier: GPL-2.0
/* The kernel's allocations, from the tracepoints of its slab and page allocators. */
#include <linux/delay.h>
#include <linux/slab.h>
#include <trace/events/kmem.h>

#include "arch.h"
#include "compat/ftrace.h"
#include "core/cpu.h"
#include "core/rule.h"
#include "core/session.h"
#include "profile/profile.h"
#include "trace/source.h"
#include "trace/tracepoints.h"

/* With no @origin, the memory is being freed. */
static void report(const void *address, u64 size, u16 key_flags, const struct kt_origin *origin)
{
	struct kt_sample *sample;
	struct kt_rule *rule;
	unsigned long flags;
	struct kt_cpu *cpu;
	u32 left;

	/* A debugging kernel may allocate on behalf of ktrail itself. */
	if (ZERO_OR_NULL_PTR(address) || raw_cpu_read(kt_cpus.busy))
		return;
	cpu = kt_cpu_enter(&flags);
	kt_for_each_rule(rule, kt_rule_live(), left) {
		if (rule->kind != &kt_kmalloc_kind)
			continue;
		if (!origin && rule->frees)
			kt_sample_free(cpu, rule, (unsigned long)address, key_flags);
		if (!origin || (rule->frees && key_flags & KTRAIL_KEY_RECLAIMABLE) ||
		    !kt_rule_wants_current(rule, origin->context))
			continue;
		sample = kt_sample_start(cpu->scratch, 0, key_flags);
		kt_sample_add_task(sample, cpu, rule, KTRAIL_KEY_TASK, origin);
		kt_sample_finish(sample, cpu, rule, size, (unsigned long)address);
	}
	kt_cpu_exit(cpu, flags);
}

#ifdef KT_HAVE_SLAB_NODE_EVENTS
#include "compat/old_slab.h"
#else
static void on_kmalloc(void *data, unsigned long site, const void *address, size_t asked,
		       size_t given, gfp_t gfp, int node)
{
	const struct kt_origin origin = KT_HERE();

	report(address, asked, 0, &origin);
}

static void on_cache_alloc(void *data, unsigned long site, const void *address,
			   struct kmem_cache *cache, gfp_t gfp, int node)
{
	const struct kt_origin origin = KT_HERE();

	report(address, kmem_cache_size(cache), 0, &origin);
}

static void on_cache_free(void *data, unsigned long site, const void *address,
			  const struct kmem_cache *cache)
{
	report(address, 0, 0, NULL);
}

/* clang-format off */
#define SLAB_EVENTS(event)                      \
	event(kmalloc, on_kmalloc)              \
	event(kmem_cache_alloc, on_cache_alloc) \
	event(kmem_cache_free, on_cache_free)
/* clang-format on */
#endif

static void on_page_alloc(void *data, struct page *page, unsigned int order, gfp_t gfp, int type)
{
	const struct kt_origin origin = KT_HERE();
	const bool reclaimable = gfp & (__GFP_MOVABLE | __GFP_RECLAIMABLE);

	report(page, PAGE_SIZE << order,
	       KTRAIL_KEY_PAGES | (reclaimable ? KTRAIL_KEY_RECLAIMABLE : 0), &origin);
}

static void on_kfree(void *data, unsigned long site, const void *address)
{
	report(address, 0, 0, NULL);
}

static void on_page_free(void *data, struct page *page, unsigned int order)
{
	report(page, 0, KTRAIL_KEY_PAGES, NULL);
}

/* clang-format off */
#define EVENTS(event)                       \
	SLAB_EVENTS(event)                  \
	event(kfree, on_kfree)              \
	event(mm_page_alloc, on_page_alloc) \
	event(mm_page_free, on_page_free)
/* clang-format on */

#define ROW(name, probe) { #name, probe },
#define CHECK(name, probe) check_trace_callback_type_##name(probe);

static struct kt_tracepoint probes[] = { EVENTS(ROW){} };
static struct kt_tracepoints allocators = { .probes = probes };

/* Fails the build where a prototype is not the kernel's. */
static void __maybe_unused check_prototypes(void)
{
	EVENTS(CHECK)
}

/* kmem_cache_free_bulk(cache, count, objects), which kfree_bulk() is too, has no tracepoint. */
static void on_bulk_free(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
			 struct ftrace_regs *fregs)
{
	const size_t count = kt_arch_register(fregs, 1);
	void *const *objects = (void *)kt_arch_register(fregs, 2);
	size_t i;

	for (i = 0; i < count; i++)
		report(objects[i], 0, 0, NULL);
}

/*
 * kfree_rcu() batches its objects for seconds, so they count as freed when it has them. Before 6.3
 * the second argument is the head's offset in the object, unless there is no head.
 */
static void on_rcu_free(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
			struct ftrace_regs *fregs)
{
	const unsigned long head = kt_arch_register(fregs, 0), object = kt_arch_register(fregs, 1);

	report((void *)(object < PAGE_SIZE ? head - object : object), 0, 0, NULL);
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
	return kt_tracepoints_get(&allocators, rule->bit) ?: hook_frees(rule, rule->frees);
}

static void stop(struct kt_rule *rule)
{
	hook_frees(rule, false);
	kt_tracepoints_put(&allocators, rule->bit);
}

const struct kt_rule_kind kt_kmalloc_kind = {
	.has_tables = true,
	.start = start,
	.before_halt = await_frees,
	.stop = stop,
};
