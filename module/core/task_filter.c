// SPDX-License-Identifier: GPL-2.0
/* Matches tasks by name and cgroup, and keeps a filter's ids right as tasks fork and exec. */
#include <linux/cgroup.h>
#include <linux/sched/signal.h>

#include "core/task_filter.h"

static bool in_cgroup(struct cgroup *cgroup)
{
#ifdef CONFIG_CGROUPS
	/* Interrupts are off, which holds RCU back; the idle tasks' set is never freed. */
	return cgroup_is_descendant(rcu_dereference_raw(current->cgroups)->dfl_cgrp, cgroup);
#else
	return false;
#endif
}

bool kt_task_filter_has_name_and_cgroup(const struct kt_task_filter *filter)
{
	unsigned int i;

	if (filter->cgroup && !in_cgroup(filter->cgroup))
		return false;
	for (i = 0; i < filter->comm_count; i++) {
		if (!strncmp(filter->comms[i], current->comm, KTRAIL_COMM_LEN))
			return true;
	}
	return !filter->comm_count;
}

/* Before the child first runs. */
void kt_task_filter_forked(struct kt_task_filter *filter, const struct task_struct *parent,
			   const struct task_struct *child)
{
	const bool joins = filter->children && child->pid == child->tgid &&
			   kt_task_filter_lists(filter, parent);

	if (kt_ids_have(filter->threads, child->pid))
		clear_bit(child->pid, filter->threads);
	if (filter->processes && kt_ids_have(filter->processes, child->pid) != joins)
		assign_bit(child->pid, filter->processes, joins);
	if (READ_ONCE(filter->exec_pid) == child->pid)
		WRITE_ONCE(filter->exec_pid, 0);
}

void kt_task_filter_executed(struct kt_task_filter *filter, const struct task_struct *task,
			     pid_t old_tid)
{
	if (READ_ONCE(filter->exec_pid) == task->tgid) {
		set_bit(task->tgid, filter->processes);
		WRITE_ONCE(filter->exec_pid, 0);
	}
	/* A thread that execs takes over the id of its leader. */
	if (filter->threads && old_tid != task->pid)
		assign_bit(task->pid, filter->threads,
			   test_and_clear_bit(old_tid, filter->threads));
}

pid_t kt_task_filter_global_id(u32 id, bool process)
{
	struct task_struct *task;
	pid_t global = 0;

	rcu_read_lock();
	task = pid_task(find_vpid(id), PIDTYPE_PID);
	if (task)
		global = process ? task->tgid : task->pid;
	rcu_read_unlock();
	return global;
}
