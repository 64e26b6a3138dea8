/* SPDX-License-Identifier: GPL-2.0 */
/* Follows forks, execs, mappings and names through perf's records, in a thread of its own. */
#ifndef SYMBOLS_TRACKER_H
#define SYMBOLS_TRACKER_H

#include "os/perf.h"
#include "symbols/image.h"

struct tracker;

/* With a NULL @scope, it knows only what /proc says when asked. NULL after reporting an error. */
struct tracker *tracker_open(const struct perf_scope *scope, const char *debug_dir);
void tracker_close(struct tracker *tracker);

/* Takes in all that has happened so far. */
void tracker_sync(struct tracker *tracker);

/* Keeps the thread off the images. Binaries are not its concern once it has made them. */
struct images *tracker_lock(struct tracker *tracker);
void tracker_unlock(struct tracker *tracker);

struct comm tracker_comm(struct tracker *tracker, uint32_t pid, uint32_t tid, uint64_t time);

void tracker_forget_exited(struct tracker *tracker);
void tracker_remarks(struct tracker *tracker, struct buffer *remarks);

#endif
