/* SPDX-License-Identifier: GPL-2.0 */
/* Explains each wait: who ended it, and how its time divides along the critical path. */
#ifndef DECODE_CRITICAL_PATH_H
#define DECODE_CRITICAL_PATH_H

#include "decode/id_resolver.h"
#include "model/event.h"

/*
 * Appends the events to @out, with an explanation from @ids' history before each EVENT_RESUMED.
 * Returns 0, or -1 after reporting the error.
 */
int critical_paths_add(struct id_resolver *ids, const struct event *events, size_t count,
		       event_array *out);

#endif
