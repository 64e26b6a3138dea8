/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The slab allocator's tracepoints before 6.1, for trace/allocations.c. All four that allocate have
 * the size, and two of them have the node.
 */
#ifdef KT_HAVE_SLAB_ALLOC_CACHE
#define KT_CACHE struct kmem_cache *cache,
#else
#define KT_CACHE
#endif

#ifdef KT_HAVE_SLAB_FREE_NAME
#define KT_CACHE_NAME , const char *name
#else
#define KT_CACHE_NAME
#endif

static void on_alloc(void *data, unsigned long site, const void *address, KT_CACHE size_t asked,
		     size_t given, gfp_t gfp)
{
	const struct kt_origin origin = KT_HERE();

	kt_allocations_report(address, asked, 0, &origin);
}

static void on_node_alloc(void *data, unsigned long site, const void *address,
			  KT_CACHE size_t asked, size_t given, gfp_t gfp, int node)
{
	const struct kt_origin origin = KT_HERE();

	kt_allocations_report(address, asked, 0, &origin);
}

static void on_cache_free(void *data, unsigned long site, const void *address KT_CACHE_NAME)
{
	kt_allocations_report(address, 0, 0, NULL);
}

/* clang-format off */
#define SLAB_EVENTS(event)                          \
	event(kmalloc, on_alloc)                    \
	event(kmalloc_node, on_node_alloc)          \
	event(kmem_cache_alloc, on_alloc)           \
	event(kmem_cache_alloc_node, on_node_alloc) \
	event(kmem_cache_free, on_cache_free)
/* clang-format on */
