/* SPDX-License-Identifier: GPL-2.0 */
/* A rule's user functions, hooked through uprobes. */
#ifndef KT_UPROBE_H
#define KT_UPROBE_H

#include "compat/compat.h"
#include "cpu.h"

struct kt_uprobe {
	struct list_head list;
	struct uprobe_consumer consumer;
	struct kt_rule *rule;
	struct file *file;
	struct inode *inode;
	u64 offset;
	void *registered; /* the kernel's handle, while it is */
	enum ktrail_role role;
	u32 label;
	const char *module;
	char name[];
};

/* Under kt_lock. @attrs are those of KTRAIL_CMD_ADD_UPROBE. */
int kt_uprobes_add(struct kt_rule *rule, struct nlattr **attrs, struct netlink_ext_ack *ack);
int kt_uprobes_start(struct kt_rule *rule, struct netlink_ext_ack *ack);
void kt_uprobes_stop(struct kt_rule *rule);
void kt_uprobes_free(struct kt_rule *rule);

/* Whether a kernel function may be running a uprobe's handler, and so cannot nest in its call. */
bool kt_uprobes_run_in(const char *function);

/* user/call.c, inside kt_cpu_enter(). */
void kt_user_call_enter(struct kt_cpu *cpu, const struct kt_uprobe *probe, struct pt_regs *regs);
void kt_user_call_leave(struct kt_cpu *cpu, const struct kt_uprobe *probe, struct pt_regs *regs);
void kt_user_calls_exec(struct kt_cpu *cpu, struct kt_rule *rule, pid_t old_tid);
void kt_user_calls_switch(struct kt_cpu *cpu, struct kt_rule *rule, bool dead);
u32 kt_user_calls_size(void);

#endif
