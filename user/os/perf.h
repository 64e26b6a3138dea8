/* SPDX-License-Identifier: GPL-2.0 */
/* Opens a perf event for the filtered tasks, and polls its rings from a thread. */
#ifndef OS_PERF_H
#define OS_PERF_H

#include <linux/perf_event.h>
#include <sys/types.h>

#include "model/task_filter.h"

struct perf_scope {
	const struct task_filter
		*task_filter; /* names are not looked at, nor are ids beside a cgroup */
	pid_t command; /* if not 0: this process from its next exec on, and its descendants */
	bool monotonic; /* times are CLOCK_MONOTONIC's */
	bool by_cpu; /* events that follow tasks slow their every switch, so watch everyone */
};

struct perf;

typedef void perf_handler(const struct perf_event_header *record, void *context);

/*
 * The rings are smaller than @ring_size where no more may be locked. The watcher wakes for each
 * record if @prompt, else when a ring starts to fill. Returns NULL with errno set; unless that is
 * ECANCELED, nothing has been reported.
 */
struct perf *perf_open(const struct perf_event_attr *attr, const struct perf_scope *scope,
		       size_t ring_size, bool prompt);

/* Explains the errno of perf_open(). Returns -1. */
int perf_report(const struct perf_scope *scope);

/* Calls @wake from a new thread, also when idle, until perf_stop(). Returns 0 or -1, reported. */
int perf_watch(struct perf *perf, void (*wake)(void *context), void *context);

/* Consumes what the rings hold. A record lasts until @take returns. One caller at a time. */
void perf_read(struct perf *perf, perf_handler *take, void *context);

/* Ends the thread and the events. What is in the rings can still be read. */
void perf_stop(struct perf *perf);

/* How many records found no room: exact once the events are stopped and the rings are read. */
uint64_t perf_lost(const struct perf *perf);

void perf_close(struct perf *perf);

/* A number in /proc/sys/kernel, such as "perf_event_paranoid". */
long perf_setting(const char *name, long fallback);

#endif
