// SPDX-License-Identifier: GPL-2.0
/* The tracepoint for freeing has a third argument (5.12). */
#include <trace/events/kmem.h>

void probe(void);
void probe(void)
{
	trace_kmem_cache_free(0, NULL, NULL);
}
