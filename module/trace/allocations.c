// SPDX-License-Identifier: GPL-2.0
/* Tells rules of the kernel's allocations, from the tracepoints of its slab and page allocators. */
#include <linux/slab.h>
#include <trace/events/kmem.h>

#include "core/cpu.h"
#include "core/rule.h"
#include "trace/allocations.h"
#include "trace/source.h"
#include "trace/tracepoints.h"

static struct kt_tracepoints allocators;

void kt_allocations_report(const void *address, u64 size, u16 key_flags,
			   const struct kt_origin *origin)
{
	struct kt_rule *rule;
	unsigned long flags;
	struct kt_cpu *cpu;
	u32 left;

	/* A debugging kernel may allocate on behalf of ktrail itself. */
	if (ZERO_OR_NULL_PTR(address) || raw_cpu_read(kt_cpus.busy))
		return;
	cpu = kt_cpu_enter(&flags);
	kt_for_each_rule(rule, kt_rule_live() & READ_ONCE(allocators.users), left)
		rule->kind->on_allocation(cpu, rule, (unsigned long)address, size, key_flags,
					  origin);
	kt_cpu_exit(cpu, flags);
}

#ifdef KT_HAVE_SLAB_NODE_EVENTS
#include "compat/old_slab.h"
#else
static void on_kmalloc(void *data, unsigned long site, const void *address, size_t asked,
		       size_t given, gfp_t gfp, int node)
{
	const struct kt_origin origin = KT_HERE();

	kt_allocations_report(address, asked, 0, &origin);
}

static void on_cache_alloc(void *data, unsigned long site, const void *address,
			   struct kmem_cache *cache, gfp_t gfp, int node)
{
	const struct kt_origin origin = KT_HERE();

	kt_allocations_report(address, kmem_cache_size(cache), 0, &origin);
}

static void on_cache_free(void *data, unsigned long site, const void *address,
			  const struct kmem_cache *cache)
{
	kt_allocations_report(address, 0, 0, NULL);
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

	kt_allocations_report(page, PAGE_SIZE << order,
			      KTRAIL_KEY_PAGES | (reclaimable ? KTRAIL_KEY_RECLAIMABLE : 0),
			      &origin);
}

static void on_kfree(void *data, unsigned long site, const void *address)
{
	kt_allocations_report(address, 0, 0, NULL);
}

static void on_page_free(void *data, struct page *page, unsigned int order)
{
	kt_allocations_report(page, 0, KTRAIL_KEY_PAGES, NULL);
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

int kt_allocations_start(const struct kt_rule *rule)
{
	return kt_tracepoints_get(&allocators, rule->bit);
}

void kt_allocations_stop(const struct kt_rule *rule)
{
	kt_tracepoints_put(&allocators, rule->bit);
}
