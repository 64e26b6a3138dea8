/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A rule's user functions, hooked through uprobes.
 *
 * The kernel's return probes replace return addresses, which breaks coroutines, unwinders and Go,
 * and goes on after the probe is gone. So there are only plain breakpoints here: on entries, and on
 * the instructions by which the reader has found that the functions return.
 */
#ifndef KT_UPROBES_UPROBE_H
#define KT_UPROBES_UPROBE_H

#include <linux/irq_work.h>
#include <linux/kprobes.h>
#include <linux/workqueue.h>

#include "compat/compat.h"
#include "core/cpu.h"

struct kt_uprobe {
	struct list_head list;
	struct uprobe_consumer consumer;
	struct kt_rule *rule;
	struct file *file;
	struct inode *inode;
	u64 offset;
	s64 modified; /* the file's time, when the offset was chosen */
	void *registered; /* the kernel's handle, while it is */
	u8 site; /* KTRAIL_SITE_* */

	/* Of the function that is entered here. If there is none, @module is NULL. */
	enum ktrail_role role;
	u32 label;
	const char *module;
	char name[];
};

struct kt_uprobes {
	struct list_head all;
	unsigned int functions;
	bool go;
	struct kt_session *session;
	struct kprobe at_exit;

	/* debugger.c */
	struct irq_work alarm;
	struct delayed_work watch;
	bool paused; /* some or all of the probes are out */
	u32 epoch; /* counts the pauses */
	pid_t seen; /* a debugged process that needs no pause */
};

/* A probe was reached. Calls are told apart by @sp and @ret, as they were at the entry. */
struct kt_hit {
	const struct kt_uprobe *probe;
	struct pt_regs *regs;
	unsigned long goroutine; /* or 0; with one, @sp counts from the top of its stack */
	unsigned long sp;
	u32 ret; /* the low half */
};

/* Under kt_lock. @attrs are those of KTRAIL_CMD_ADD_UPROBE. */
int kt_uprobes_add(struct kt_rule *rule, struct nlattr **attrs, struct netlink_ext_ack *ack);
int kt_uprobes_start(struct kt_rule *rule, struct kt_session *session, struct netlink_ext_ack *ack);
void kt_uprobes_stop(struct kt_rule *rule);
void kt_uprobes_free(struct kt_rule *rule);

static inline unsigned int kt_uprobes_functions(const struct kt_rule *rule)
{
	return rule->uprobes ? rule->uprobes->functions : 0;
}

/* Whether a kernel function may be running a uprobe's handler, and so cannot nest in its call. */
bool kt_uprobes_run_in(const char *function);

/* For debugger.c, which makes sure that only one of the first two runs at a time. */
int kt_uprobes_insert(struct kt_uprobes *probes);
void kt_uprobes_remove(struct kt_uprobes *probes);
bool kt_uprobes_may_want(const struct kt_rule *rule, const struct task_struct *task);

/* debugger.c. The first inserts the probes, and the second removes them. */
int kt_debugger_watch(struct kt_uprobes *probes);
void kt_debugger_unwatch(struct kt_uprobes *probes);
void kt_debugger_report(struct kt_uprobes *probes, struct task_struct *task);
void kt_debugger_switch(struct kt_uprobes *probes); /* inside kt_cpu_enter() */

/* Rules that record the calls of user functions, and perhaps of kernel functions too. */
extern const struct kt_rule_kind kt_user_calls_kind;

/* call.c, inside kt_cpu_enter(). */
bool kt_user_call_lacks_memory(const struct kt_hit *hit);

/* Ends the calls that the task has left unseen. False if it is inside an excluded one. */
bool kt_user_calls_prune(struct kt_cpu *cpu, struct kt_rule *rule);
/* Outside it. The current process has lost its goroutines. */
void kt_user_calls_end_goroutines(unsigned int rule_id, bool exec);

/* Whether the current task, with its stack pointer at @now, is no longer in such a call. */
bool kt_user_call_is_over(unsigned long sp, u32 ret, unsigned long now);

#endif
