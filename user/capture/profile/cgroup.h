/* SPDX-License-Identifier: GPL-2.0 */
/* Lists the threads in a cgroup and in those below it. */
#ifndef CAPTURE_PROFILE_CGROUP_H
#define CAPTURE_PROFILE_CGROUP_H

#include "base/map.h"
#include "symbols/symbols.h"

/* Adds the ids of the threads. @folder is from task_filter_open_cgroup(). */
void cgroup_list(int folder, struct map *tids);

/* For judging samples afterwards. Start with the folder. */
struct cgroup_members {
	int folder;
	struct map now;
	struct map before;
};

/* Call it for each batch of samples. */
void cgroup_members_update(struct cgroup_members *members);

/* A process that came and went between two lists is taken to be where its parent is. */
bool cgroup_members_have(const struct cgroup_members *members, struct symbols *symbols,
			 const struct task *task, uint64_t time);

void cgroup_members_release(struct cgroup_members *members);

#endif
