// SPDX-License-Identifier: GPL-2.0
/* Each tracepoint has an empty function with the prototype of its probes (6.5). */
#include <linux/tracepoint.h>

void *probe(struct tracepoint *tracepoint);
void *probe(struct tracepoint *tracepoint)
{
	return tracepoint->probestub;
}
