/* SPDX-License-Identifier: GPL-2.0 */
/* Whom to trace: the options as parsed, and what they mean. */
#ifndef MODEL_WHOM_H
#define MODEL_WHOM_H

#include "base/array.h"
#include "base/buffer.h"
#include "ktrail.h"
#include "model/catalog.h"

struct comm {
	char text[KTRAIL_COMM_LEN];
};

typedef ARRAY(struct comm) comm_array;

struct whom {
	u32_array pids;
	u32_array tids;
	comm_array comms;
	u32_array cpus; /* a bit mask, as KTRAIL_A_CPUS; empty for all */
	const char *cgroup;
	bool children;
	bool all;
};

/* Option setters: each adds a comma-separated list to the field. */
int whom_parse_ids(void *ids, const char *option, const char *value);
int whom_parse_comms(void *comms, const char *option, const char *value);
int whom_parse_cpus(void *cpus, const char *option, const char *value);

void whom_release(struct whom *whom);

bool whom_has_ids(const struct whom *whom);
bool whom_filters_tasks(const struct whom *whom);
bool whom_filters(const struct whom *whom);

/* Whether anything was said, so that a command only sets the duration. */
bool whom_given(const struct whom *whom);

/* These go by ids, names and CPUs; only the module can judge cgroups and children. */
bool whom_matches_task(const struct whom *whom, const struct task *task);
bool whom_matches_cpu(const struct whom *whom, uint32_t cpu);

/* Appends "pid 7, CPUs 0-1", or with @as_options "--pid 7 --cpu 0-1"; nothing for everyone. */
void whom_describe(const struct whom *whom, bool as_options, struct buffer *text);

bool cpu_mask_has(const u32_array *cpus, uint32_t cpu);

#endif
