/* SPDX-License-Identifier: GPL-2.0 */
/* The task filter: the processes, threads, names, CPUs and cgroup to trace or show. */
#ifndef MODEL_TASK_FILTER_H
#define MODEL_TASK_FILTER_H

#include "base/array.h"
#include "base/buffer.h"
#include "ktrail.h"
#include "model/catalog.h"

struct comm {
	char text[KTRAIL_COMM_LEN];
};

typedef ARRAY(struct comm) comm_array;

struct task_filter {
	u32_array pids;
	u32_array tids;
	comm_array comms;
	u32_array cpus; /* a bit mask, as KTRAIL_A_CPUS; empty for all */
	const char *cgroup;
	bool children;
	bool all;
};

/* Option setters: each adds a comma-separated list to the field. */
int task_filter_parse_ids(void *ids, const char *option, const char *value);
int task_filter_parse_comms(void *comms, const char *option, const char *value);
int task_filter_parse_cpus(void *cpus, const char *option, const char *value);

void task_filter_release(struct task_filter *task_filter);

bool task_filter_has_ids(const struct task_filter *task_filter);
bool task_filter_names_tasks(const struct task_filter *task_filter);
bool task_filter_is_set(const struct task_filter *task_filter);

/* Whether anything was said, so that a command only sets the duration. */
bool task_filter_given(const struct task_filter *task_filter);

/* These go by ids, names and CPUs; only the module can judge cgroups and children. */
bool task_filter_matches_task(const struct task_filter *task_filter, const struct task *task);
bool task_filter_matches_cpu(const struct task_filter *task_filter, uint32_t cpu);

/* Appends "pid 7, CPUs 0-1", or with @as_options "--pid 7 --cpu 0-1"; nothing for everyone. */
void task_filter_describe(const struct task_filter *task_filter, bool as_options,
			  struct buffer *text);

bool cpu_mask_has(const u32_array *cpus, uint32_t cpu);

#endif
