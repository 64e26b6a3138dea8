/* SPDX-License-Identifier: GPL-2.0 */
/* The systems that tracefs files the kernel's tracepoints under. */
#ifndef OS_TRACEFS_H
#define OS_TRACEFS_H

#include <stdbool.h>

#include "base/array.h"

struct trace_event {
	char *system;
	const char *name;
};

/* Start with a zeroed one. */
struct trace_events {
	ARRAY(struct trace_event) list;
	bool read;
};

/* It finds none unless the caller may read tracefs, which need not be mounted. */
void trace_events_read(struct trace_events *events);

/* NULL if it is not known. The first call reads them. */
const char *trace_events_system(struct trace_events *events, const char *name);

void trace_events_free(struct trace_events *events);

#endif
