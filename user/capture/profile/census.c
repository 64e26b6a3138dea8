// SPDX-License-Identifier: GPL-2.0
/* Lists the threads that the options for whom to trace mean, from /proc. */
#include "capture/profile/census.h"

#include <unistd.h>

#include "capture/profile/cgroup.h"
#include "os/process.h"
#include "os/tasks.h"

enum kinship {
	STRANGER = 1,
	NAMED_THREAD,
	MEMBER
};

static bool follows_children(const struct perf_scope *scope)
{
	return scope->command || scope->whom->children;
}

int census_init(struct census *census, const struct perf_scope *scope)
{
	const struct whom *whom = scope->whom;
	u32_array pids = { 0 };

	*census = (struct census){ scope, whom->cgroup ? whom_open_cgroup(whom) : -1 };
	if (!whom->children)
		proc_processes(&pids);
	for (size_t i = 0; i < pids.count; i++)
		map_set(&census->kin, pids.items[i], STRANGER);
	array_free(&pids);
	for (size_t i = 0; i < whom->tids.count; i++)
		map_set(&census->kin, proc_process_of(whom->tids.items[i]), NAMED_THREAD);
	for (size_t i = 0; i < whom->pids.count; i++)
		map_set(&census->kin, whom->pids.items[i], MEMBER);
	if (scope->command)
		map_set(&census->kin, scope->command, MEMBER);
	return whom->cgroup && census->cgroup < 0 ? -1 : 0;
}

/* A process is judged when it is first seen, so it stays a member when it is orphaned. */
static enum kinship judge(struct census *census, uint32_t pid)
{
	enum kinship kinship = map_get(&census->kin, pid);
	struct proc_stat stat;

	if (kinship)
		return kinship;
	map_set(&census->kin, pid, STRANGER);
	if (follows_children(census->scope) && proc_stat(pid, pid, &stat) &&
	    judge(census, stat.parent) != STRANGER)
		map_set(&census->kin, pid, MEMBER);
	return map_get(&census->kin, pid);
}

void census_take(struct census *census)
{
	const struct whom *whom = census->scope->whom;
	bool everyone = !census->scope->command && !whom_has_ids(whom);
	struct map alive = { 0 }, in_cgroup = { 0 };
	u32_array pids = { 0 }, tids = { 0 };
	uint32_t self = getpid();

	census->threads.count = 0;
	if (census->cgroup >= 0)
		cgroup_list(census->cgroup, &in_cgroup);
	proc_processes(&pids);
	for (size_t i = 0; i < pids.count; i++) {
		uint32_t pid = pids.items[i];
		enum kinship kinship = everyone ? MEMBER : judge(census, pid);

		map_set(&alive, pid, kinship);
		tids.count = 0;
		if (kinship != STRANGER && pid != self)
			proc_threads(pid, &tids);
		for (size_t j = 0; j < tids.count; j++)
			if ((kinship == MEMBER || u32_array_has(&whom->tids, tids.items[j])) &&
			    (census->cgroup < 0 || map_get(&in_cgroup, tids.items[j])))
				array_push(&census->threads,
					   (struct thread_id){ pid, tids.items[j] });
	}
	map_free(&census->kin);
	census->kin = alive;
	map_free(&in_cgroup);
	array_free(&pids);
	array_free(&tids);
}

void census_release(struct census *census)
{
	if (census->scope && census->cgroup >= 0)
		close(census->cgroup);
	map_free(&census->kin);
	array_free(&census->threads);
}
