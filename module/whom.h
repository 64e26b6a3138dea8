/* SPDX-License-Identifier: GPL-2.0 */
/* Whom a rule traces. */
#ifndef KT_WHOM_H
#define KT_WHOM_H

#include <linux/cpumask.h>
#include <linux/netlink.h>
#include <linux/sched.h>

#include "uapi/ktrail.h"

struct kt_whom {
	/*
	 * Bitmaps by global id, or NULL. They have room for every task there can be, and an id is
	 * reused only by a fork, which sets its bits afresh.
	 */
	unsigned long *processes;
	unsigned long *threads;
	pid_t pending; /* joins @processes at its next exec */
	bool children;

	unsigned int comm_count;
	char (*comms)[KTRAIL_COMM_LEN];
	struct cgroup *cgroup;
	unsigned long *cpus; /* NULL for all */
};

/* On failure, the caller still calls kt_whom_free(). */
int kt_whom_parse(struct kt_whom *whom, struct nlattr **attrs, struct netlink_ext_ack *ack);
void kt_whom_free(struct kt_whom *whom);

/* Other tasks can change a task's name and cgroup at any time, so those answers do not keep. */
static inline bool kt_whom_is_volatile(const struct kt_whom *whom)
{
	return whom->comms || whom->cgroup;
}

/* Only rules with no task filter see interrupts. */
static inline bool kt_whom_is_everyone(const struct kt_whom *whom)
{
	return !whom->processes && !whom->threads && !kt_whom_is_volatile(whom);
}

static inline bool kt_ids_have(const unsigned long *ids, pid_t id)
{
	return ids && test_bit(id, ids);
}

static inline bool kt_whom_lists(const struct kt_whom *whom, const struct task_struct *task)
{
	return kt_ids_have(whom->processes, task->tgid) || kt_ids_have(whom->threads, task->pid);
}

static inline bool kt_whom_has_id(const struct kt_whom *whom, const struct task_struct *task)
{
	return kt_whom_lists(whom, task) || (!whom->processes && !whom->threads);
}

/* These are inside kt_cpu_enter(), and the first two are about the current CPU and task. */
static inline bool kt_whom_has_cpu(const struct kt_whom *whom)
{
	return !whom->cpus || test_bit(raw_smp_processor_id(), whom->cpus);
}

bool kt_whom_has_name_and_cgroup(const struct kt_whom *whom);
void kt_whom_forked(struct kt_whom *whom, const struct task_struct *parent,
		    const struct task_struct *child);
void kt_whom_executed(struct kt_whom *whom, const struct task_struct *task, pid_t old_tid);

/* The global id of the thread, or of its process, that the caller knows as @id; 0 if none. */
pid_t kt_whom_global_id(u32 id, bool process);

#endif
