// SPDX-License-Identifier: GPL-2.0
/* Puts breakpoints in the processes that a rule may want, and passes their hits on. */
#include <linux/file.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <net/netlink.h>

#include "arch.h"
#include "engine.h"
#include "label.h"
#include "profile/profile.h"
#include "reader.h"
#include "symbols.h"
#include "user/returns.h"
#include "user/uprobe.h"

static struct kt_uprobe *probe_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct kt_uprobe, consumer);
}

/* A command's program is mapped before its exec is announced, so it counts already. */
static bool may_want(const struct kt_rule *rule, const struct task_struct *task)
{
	return (kt_whom_has_id(&rule->whom, task) || READ_ONCE(rule->whom.pending) == task->tgid) &&
	       !kt_reader_is(rule->session, task);
}

static bool wants_memory(const struct kt_rule *rule, const struct mm_struct *mm)
{
	struct task_struct *process, *thread;
	bool wanted = false;

	if (current->mm == mm && may_want(rule, current))
		return true;
	rcu_read_lock();
	for_each_process_thread(process, thread)
		wanted |= READ_ONCE(thread->mm) == mm && may_want(rule, thread);
	rcu_read_unlock();
	return wanted;
}

static bool filter(KT_UPROBE_FILTER_ARGUMENTS(consumer, mm))
{
	return wants_memory(probe_of(consumer)->rule, mm);
}

static void pass_on(const struct kt_uprobe *probe, struct pt_regs *regs, bool returned)
{
	unsigned long flags;
	struct kt_cpu *cpu = kt_cpu_enter(&flags);

	if (kt_rule_live() & probe->rule->bit) {
		if (probe->rule->profile)
			(returned ? kt_malloc_leave : kt_malloc_enter)(cpu, probe, regs);
		else
			(returned ? kt_user_call_leave : kt_user_call_enter)(cpu, probe, regs);
	}
	kt_cpu_exit(cpu, flags);
}

static int on_entry(struct uprobe_consumer *consumer, struct pt_regs *regs KT_UPROBE_DATA)
{
	const struct kt_uprobe *probe = probe_of(consumer);

	/* A child inherits its parent's breakpoints. */
	if (!wants_memory(probe->rule, current->mm))
		return UPROBE_HANDLER_REMOVE;
	if (probe->role == KTRAIL_ROLE_UNWIND)
		kt_user_give_returns_back(regs);
	else
		pass_on(probe, regs, false);
	return 0;
}

static int on_return(struct uprobe_consumer *consumer, unsigned long function,
		     struct pt_regs *regs KT_UPROBE_DATA)
{
	pass_on(probe_of(consumer), regs, true);
	return 0;
}

bool kt_uprobes_run_in(const char *function)
{
	static const char *const globs[] = {
		"uprobe_notify_resume*", "*handle_trampoline*",	  "handle_swbp*",
		"handler_chain*",	 "*uretprobe*",		  "exit_to_user_mode_*",
		"do_notify_resume",	 KT_ARCH_SYSCALL_CALLERS, NULL,
	};

	return kt_name_is_among(function, globs);
}

static bool needs_return(const struct kt_rule *rule, enum ktrail_role role)
{
	if (role == KTRAIL_ROLE_MALLOC)
		return rule->frees;
	return role != KTRAIL_ROLE_ENTRY_ONLY && role != KTRAIL_ROLE_UNWIND &&
	       role != KTRAIL_ROLE_FREE;
}

static int check(const struct kt_rule *rule, struct nlattr **attrs, struct netlink_ext_ack *ack)
{
	if (!IS_ENABLED(CONFIG_UPROBES))
		return kt_fail(ack, -EOPNOTSUPP,
			       "user functions need a kernel with CONFIG_UPROBES");
	if (!attrs[KTRAIL_A_FILE_FD] || !attrs[KTRAIL_A_ADDRESS] || !attrs[KTRAIL_A_NAME] ||
	    !attrs[KTRAIL_A_MODULE] || !attrs[KTRAIL_A_ROLE])
		return kt_fail(ack, -EINVAL,
			       "a uprobe needs a file, an address, two names and a role");
	if (rule->tally || (nla_get_u32(attrs[KTRAIL_A_ROLE]) >= KTRAIL_ROLE_MALLOC ?
				    rule->profile != KTRAIL_PROFILE_MALLOC :
				    rule->profile))
		return kt_fail(ack, -EINVAL,
			       "this rule has no use for a user function in that role");
	if (rule->uprobe_count == KTRAIL_MAX_UPROBES)
		return kt_fail(ack, -E2BIG,
			       "more than " __stringify(KTRAIL_MAX_UPROBES) " user functions");
	return 0;
}

int kt_uprobes_add(struct kt_rule *rule, struct nlattr **attrs, struct netlink_ext_ack *ack)
{
	int err = check(rule, attrs, ack);
	struct kt_uprobe *probe;
	struct file *file;
	size_t size;

	if (err)
		return err;
	file = fget(nla_get_u32(attrs[KTRAIL_A_FILE_FD]));
	if (!file || !S_ISREG(file_inode(file)->i_mode)) {
		if (file)
			fput(file);
		return kt_fail(ack, -EBADF, "a uprobe needs an open regular file");
	}
	size = nla_len(attrs[KTRAIL_A_NAME]) + sizeof(KTRAIL_USER_PREFIX) +
	       nla_len(attrs[KTRAIL_A_MODULE]);
	probe = kzalloc(struct_size(probe, name, size), GFP_KERNEL);
	if (!probe) {
		fput(file);
		return -ENOMEM;
	}
	snprintf(probe->name, size, "%s%c" KTRAIL_USER_PREFIX "%s",
		 (char *)nla_data(attrs[KTRAIL_A_NAME]), '\0',
		 (char *)nla_data(attrs[KTRAIL_A_MODULE]));
	probe->module = probe->name + strlen(probe->name) + 1;
	probe->rule = rule;
	probe->file = file;
	probe->offset = nla_get_u64(attrs[KTRAIL_A_ADDRESS]);
	probe->role = nla_get_u32(attrs[KTRAIL_A_ROLE]);
	probe->consumer.handler = on_entry;
	probe->consumer.ret_handler = needs_return(rule, probe->role) ? on_return : NULL;
	probe->consumer.filter = filter;
	list_add_tail(&probe->list, &rule->uprobes);
	rule->uprobe_count++;
	return 0;
}

/* On a stacking file system, mappings are of the file beneath. */
static struct inode *inode_of(const struct kt_uprobe *probe)
{
	return d_real_inode(probe->file->f_path.dentry);
}

/* On failure, the caller still calls kt_uprobes_stop(). */
int kt_uprobes_start(struct kt_rule *rule, struct netlink_ext_ack *ack)
{
	struct kt_uprobe *probe;

	list_for_each_entry(probe, &rule->uprobes, list) {
		const int label = kt_label_intern(probe->name, probe->module);
		void *handle;

		if (label < 0)
			return label;
		probe->label = label;
		probe->inode = inode_of(probe);
		handle = kt_uprobe_register(probe->inode, probe->offset, &probe->consumer);
		if (IS_ERR(handle)) {
			pr_notice("cannot probe %s in %s: error %ld\n", probe->name, probe->module,
				  PTR_ERR(handle));
			return kt_fail(ack, PTR_ERR(handle),
				       "the kernel cannot probe a user function; dmesg says which");
		}
		probe->registered = handle;
		cond_resched();
	}
	return 0;
}

/* No handler is running on return. */
void kt_uprobes_stop(struct kt_rule *rule)
{
	struct kt_uprobe *probe;

	list_for_each_entry(probe, &rule->uprobes, list) {
		if (probe->registered)
			kt_uprobe_unregister(probe->registered, probe->inode, probe->offset,
					     &probe->consumer);
		probe->registered = NULL;
		cond_resched();
	}
	if (rule->uprobe_count)
		kt_uprobe_unregister_sync();
}

void kt_uprobes_free(struct kt_rule *rule)
{
	struct kt_uprobe *probe, *next;

	list_for_each_entry_safe(probe, next, &rule->uprobes, list) {
		fput(probe->file);
		kfree(probe);
	}
}
