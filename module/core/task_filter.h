/* SPDX-License-Identifier: GPL-2.0 */
/* Task filters: the tasks and CPUs that a rule traces. */
#ifndef KT_CORE_TASK_FILTER_H
#define KT_CORE_TASK_FILTER_H

#include <linux/cpumask.h>
#include <linux/netlink.h>
#include <linux/sched.h>

#include "uapi/ktrail.h"

struct kt_task_filter {
	/*
	 * Bitmaps by global id, or NULL. They have room for every task there can be, and an id is
	 * reused only by a fork, which sets its bits afresh.
	 */
	unsigned long *processes;
	unsigned long *threads;
	pid_t exec_pid; /* joins @processes at its next exec */
	bool children;

	unsigned int comm_count;
	char (*comms)[KTRAIL_COMM_LEN];
	struct cgroup *cgroup;
	unsigned long *cpus; /* NULL for all */
};

/* Other tasks can change a task's name and cgroup at any time, so those answers do not keep. */
static inline bool kt_task_filter_is_volatile(const struct kt_task_filter *filter)
{
	return filter->comms || filter->cgroup;
}

/* Only rules with no task filter see interrupts. */
static inline bool kt_task_filter_is_everyone(const struct kt_task_filter *filter)
{
	return !filter->processes && !filter->threads && !kt_task_filter_is_volatile(filter);
}

static inline bool kt_ids_have(const unsigned long *ids, pid_t id)
{
	return ids && test_bit(id, ids);
}

static inline bool kt_task_filter_lists(const struct kt_task_filter *filter,
					const struct task_struct *task)
{
	return kt_ids_have(filter->processes, task->tgid) ||
	       kt_ids_have(filter->threads, task->pid);
}

static inline bool kt_task_filter_has_id(const struct kt_task_filter *filter,
					 const struct task_struct *task)
{
	return kt_task_filter_lists(filter, task) || (!filter->processes && !filter->threads);
}

/* These are inside kt_cpu_enter(), and the first two are about the current CPU and task. */
static inline bool kt_task_filter_has_cpu(const struct kt_task_filter *filter)
{
	return !filter->cpus || test_bit(raw_smp_processor_id(), filter->cpus);
}

bool kt_task_filter_has_name_and_cgroup(const struct kt_task_filter *filter);
void kt_task_filter_forked(struct kt_task_filter *filter, const struct task_struct *parent,
			   const struct task_struct *child);
void kt_task_filter_executed(struct kt_task_filter *filter, const struct task_struct *task,
			     pid_t old_tid);

/* The global id of the thread, or of its process, that the caller knows as @id; 0 if none. */
pid_t kt_task_filter_global_id(u32 id, bool process);

#endif
