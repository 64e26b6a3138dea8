// SPDX-License-Identifier: GPL-2.0
/* Those tracepoints name the cache (6.0). */
#include <trace/events/kmem.h>

void probe(void);
void probe(void)
{
	trace_kmalloc_node(0, NULL, NULL, 0, 0, 0, 0);
}
