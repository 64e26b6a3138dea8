/* SPDX-License-Identifier: GPL-2.0 */
/* A session: one ring for each CPU that has been online during it. */
#ifndef KT_CORE_SESSION_H
#define KT_CORE_SESSION_H

#include <linux/irq_work.h>
#include <linux/netlink.h>
#include <linux/pid_namespace.h>
#include <linux/wait.h>

#include "core/ring.h"

/* The id of the standing session, while it records. */
#define KT_STANDING_SESSION 0

struct kt_session {
	unsigned int id; /* meaningless once it has stopped */
	u32 ring_size;
	u32 table_size; /* 0 if it has no tables */
	u32 user_bytes; /* 0 if it copies no user stacks */
	atomic_t copies;
	bool standing;
	struct kt_chain_pool *chain_pool; /* NULL until a rule has pending trees */
	struct kt_stacks *stacks;
	struct pid_namespace *pid_ns;
	struct kt_ring __percpu *rings;
	struct ktrail_session_page *page;
	struct irq_work wake;
	wait_queue_head_t readers;

	/* Under kt_lock. */
	unsigned int ring_count;
	unsigned int users;
	bool recording;
};

/* A task's id for the session's reader. */
static inline pid_t kt_session_id_of(const struct kt_session *session, struct task_struct *task,
				     enum pid_type type)
{
	/* These two outlast the task's struct pid, and need no RCU, which idle tasks may lack. */
	if (session->pid_ns == &init_pid_ns || !task->pid)
		return type == PIDTYPE_PID ? task->pid : task->tgid;
	return __task_pid_nr_ns(task, type, session->pid_ns);
}

static inline void kt_session_name_task(const struct kt_session *session, struct ktrail_task *name,
					struct task_struct *task, u32 key)
{
	name->key = key;
	name->pid = kt_session_id_of(session, task, PIDTYPE_TGID);
	name->tid = kt_session_id_of(session, task, PIDTYPE_PID);
	memcpy(name->comm, task->comm, sizeof(name->comm));
	name->comm[sizeof(name->comm) - 1] = '\0';
}

#endif
