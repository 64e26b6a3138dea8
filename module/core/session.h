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

struct kt_sizes {
	u32 ring;
	u32 table;
	u32 user_bytes;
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

/* Under kt_lock. A new session has one user. Its rules stop before it does. */
struct kt_session *kt_session_new(bool standing, struct kt_sizes sizes,
				  struct netlink_ext_ack *ack);
void kt_session_stop(struct kt_session *session);
void kt_session_put(struct kt_session *session);
unsigned int kt_session_count(void); /* those that have stopped but are still read too */

bool kt_session_filling(const struct kt_session *session);

int kt_session_init(void);
void kt_session_exit(void);

#endif
