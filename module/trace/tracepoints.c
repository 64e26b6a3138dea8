// SPDX-License-Identifier: GPL-2.0
/* Attaches probes to the kernel's tracepoints by name, since most tracepoints are not exported. */
#include "trace/tracepoints.h"

static void attach(struct tracepoint *tracepoint, void *data)
{
	struct kt_tracepoint *probe = data;

	if (!strcmp(tracepoint->name, probe->name) &&
	    !tracepoint_probe_register(tracepoint, probe->function, NULL))
		probe->attached = tracepoint;
}

int kt_tracepoints_get(struct kt_tracepoints *set, u32 user)
{
	struct kt_tracepoint *probe;

	WRITE_ONCE(set->users, set->users | user);
	for (probe = set->probes; probe->name; probe++) {
		if (!probe->attached)
			for_each_kernel_tracepoint(attach, probe);
		if (!probe->attached)
			return -ENOMEM;
	}
	return 0;
}

void kt_tracepoints_put(struct kt_tracepoints *set, u32 user)
{
	struct kt_tracepoint *probe;

	WRITE_ONCE(set->users, set->users & ~user);
	for (probe = set->probes; probe->name && !set->users; probe++) {
		if (probe->attached)
			tracepoint_probe_unregister(probe->attached, probe->function, NULL);
		probe->attached = NULL;
	}
}
