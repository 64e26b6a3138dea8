// SPDX-License-Identifier: GPL-2.0
/* Lists the threads that a task filter selects, from /proc. */
#include "capture/profile/thread_list.h"

#include <unistd.h>

#include "capture/profile/cgroup.h"
#include "os/process.h"
#include "os/tasks.h"

enum kinship {
	UNRELATED = 1,
	NAMED_THREAD,
	MEMBER
};

static bool follows_children(const struct perf_scope *scope)
{
	return scope->command || scope->task_filter->children;
}

int thread_list_init(struct thread_list *thread_list, const struct perf_scope *scope)
{
	const struct task_filter *task_filter = scope->task_filter;
	u32_array pids = { 0 };

	*thread_list = (struct thread_list){ scope, task_filter->cgroup ?
							    task_filter_open_cgroup(task_filter) :
							    -1 };
	if (!task_filter->children)
		proc_processes(&pids);
	for (size_t i = 0; i < pids.count; i++)
		map_set(&thread_list->kin, pids.items[i], UNRELATED);
	array_free(&pids);
	for (size_t i = 0; i < task_filter->tids.count; i++)
		map_set(&thread_list->kin, proc_process_of(task_filter->tids.items[i]),
			NAMED_THREAD);
	for (size_t i = 0; i < task_filter->pids.count; i++)
		map_set(&thread_list->kin, task_filter->pids.items[i], MEMBER);
	if (scope->command)
		map_set(&thread_list->kin, scope->command, MEMBER);
	return task_filter->cgroup && thread_list->cgroup < 0 ? -1 : 0;
}

/* A process is judged when it is first seen, so it stays a member when it is orphaned. */
static enum kinship judge(struct thread_list *thread_list, uint32_t pid)
{
	enum kinship kinship = map_get(&thread_list->kin, pid);
	struct proc_stat stat;

	if (kinship)
		return kinship;
	map_set(&thread_list->kin, pid, UNRELATED);
	if (follows_children(thread_list->scope) && proc_stat(pid, pid, &stat) &&
	    judge(thread_list, stat.parent) != UNRELATED)
		map_set(&thread_list->kin, pid, MEMBER);
	return map_get(&thread_list->kin, pid);
}

void thread_list_read(struct thread_list *thread_list)
{
	const struct task_filter *task_filter = thread_list->scope->task_filter;
	bool everyone = !thread_list->scope->command && !task_filter_has_ids(task_filter);
	struct map alive = { 0 }, in_cgroup = { 0 };
	u32_array pids = { 0 }, tids = { 0 };
	uint32_t self = getpid();

	thread_list->threads.count = 0;
	if (thread_list->cgroup >= 0)
		cgroup_list(thread_list->cgroup, &in_cgroup);
	proc_processes(&pids);
	for (size_t i = 0; i < pids.count; i++) {
		uint32_t pid = pids.items[i];
		enum kinship kinship = everyone ? MEMBER : judge(thread_list, pid);

		map_set(&alive, pid, kinship);
		tids.count = 0;
		if (kinship != UNRELATED && pid != self)
			proc_threads(pid, &tids);
		for (size_t j = 0; j < tids.count; j++)
			if ((kinship == MEMBER ||
			     u32_array_has(&task_filter->tids, tids.items[j])) &&
			    (thread_list->cgroup < 0 || map_get(&in_cgroup, tids.items[j])))
				array_push(&thread_list->threads,
					   (struct thread_id){ pid, tids.items[j] });
	}
	map_free(&thread_list->kin);
	thread_list->kin = alive;
	map_free(&in_cgroup);
	array_free(&pids);
	array_free(&tids);
}

void thread_list_release(struct thread_list *thread_list)
{
	if (thread_list->scope && thread_list->cgroup >= 0)
		close(thread_list->cgroup);
	map_free(&thread_list->kin);
	array_free(&thread_list->threads);
}
