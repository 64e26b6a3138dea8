// SPDX-License-Identifier: GPL-2.0
/* Allocating on a node has tracepoints of its own (before 6.1). */
#include <trace/events/kmem.h>

void *probe = trace_kmalloc_node;
