// SPDX-License-Identifier: GPL-2.0
/* Puts breakpoints in the processes that a rule may want, and passes their hits on. */
#include <linux/file.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <net/netlink.h>
#include <trace/events/sched.h>

#include "arch.h"
#include "core/cpu.h"
#include "core/error.h"
#include "core/lock.h"
#include "core/nofault.h"
#include "core/pool.h"
#include "core/reader.h"
#include "core/rule.h"
#include "core/session.h"
#include "core/task_filter.h"
#include "symbols/index.h"
#include "symbols/label.h"
#include "trace/slow_path.h"
#include "trace/tracepoints.h"
#include "trace/user_stack.h"
#include "uprobes/uprobe.h"

static struct kt_uprobe *probe_of(struct uprobe_consumer *consumer)
{
	return container_of(consumer, struct kt_uprobe, consumer);
}

/* A command's program is mapped before its exec is announced, so it counts already. */
bool kt_uprobes_may_want(const struct kt_rule *rule, const struct task_struct *task)
{
	return (kt_task_filter_has_id(&rule->filter, task) ||
		READ_ONCE(rule->filter.exec_pid) == task->tgid) &&
	       !kt_reader_is(rule->session, task);
}

/* Whether the rule may want a thread of @mm. With @inserting, not if any is being debugged. */
static bool wants_memory(const struct kt_rule *rule, const struct mm_struct *mm, bool inserting)
{
	struct task_struct *process, *thread, *debugged = NULL;
	bool wanted = false;

	if (current->mm == mm && kt_uprobes_may_want(rule, current) &&
	    !(inserting && READ_ONCE(current->ptrace)))
		return true;
	rcu_read_lock();
	for_each_process_thread(process, thread) {
		if (READ_ONCE(thread->mm) != mm)
			continue;
		wanted |= kt_uprobes_may_want(rule, thread);
		if (inserting && READ_ONCE(thread->ptrace))
			debugged = thread;
	}
	if (wanted && debugged)
		kt_debugger_report(rule->uprobes, debugged);
	rcu_read_unlock();
	return wanted && !debugged;
}

static s64 modified(const struct inode *inode)
{
	const struct timespec64 time = inode_get_mtime(inode);

	return timespec64_to_ns(&time);
}

static bool filter(KT_UPROBE_FILTER_ARGUMENTS(consumer, mm))
{
	const struct kt_uprobe *probe = probe_of(consumer);

	if (!wants_memory(probe->rule, mm, true))
		return false;
	/* Once the file is overwritten, the offset may lie in the middle of another instruction. */
	if (modified(probe->inode) == probe->modified)
		return true;
	WRITE_ONCE(probe->rule->uprobes->session->page->user.overwritten, true);
	return false;
}

/* Go keeps the running goroutine in a register, and the bounds of its stack come first in that. */
static void find_goroutine(struct kt_hit *hit)
{
	const unsigned long goroutine = kt_arch_user_goroutine(hit->regs);
	unsigned long bounds[2];

	if (goroutine < TASK_SIZE_MAX && kt_read_nofault(bounds, goroutine, sizeof(bounds), true) &&
	    hit->sp >= bounds[0] && hit->sp < bounds[1]) {
		hit->goroutine = goroutine;
		hit->sp -= bounds[1];
	}
}

/* False if it should come again once the pool has grown. */
static bool pass_on(struct kt_hit *hit, bool again)
{
	const struct kt_rule *rule = hit->probe->rule;
	unsigned long flags;
	struct kt_cpu *cpu = kt_cpu_enter(&flags);
	bool done = true;

	if (kt_rule_live() & rule->bit && !READ_ONCE(rule->uprobes->paused)) {
		if (hit->probe->site & KTRAIL_SITE_GO && rule->kind == &kt_user_calls_kind &&
		    !again) {
			find_goroutine(hit);
			done = !kt_user_call_lacks_memory(hit);
		}
		if (done)
			rule->kind->on_uprobe(cpu, hit);
	}
	kt_cpu_exit(cpu, flags);
	return done;
}

static int on_hit(struct uprobe_consumer *consumer, struct pt_regs *regs KT_UPROBE_DATA)
{
	struct kt_hit hit = { probe_of(consumer), regs, .sp = user_stack_pointer(regs) };
	const unsigned long *link = kt_arch_user_link_register(regs);
	const struct kt_rule *rule = hit.probe->rule;
	unsigned long word;

	/* A child inherits its parent's breakpoints. */
	if (!wants_memory(rule, current->mm, false))
		return UPROBE_HANDLER_REMOVE;
	if (link)
		word = *link;
	else if (get_user(word, (const unsigned long __user *)hit.sp))
		word = 0;
	hit.ret = kt_user_real_return(hit.sp, word);
	if (!pass_on(&hit, false)) {
		mutex_lock(&kt_pool_lock);
		kt_pool_grow_all();
		mutex_unlock(&kt_pool_lock);
		pass_on(&hit, true);
	}
	return 0;
}

/* The last moment at which the stack can show that a call was over before its thread. */
static int on_do_exit(struct kprobe *kprobe, struct pt_regs *regs)
{
	struct kt_uprobes *probes = container_of(kprobe, struct kt_uprobes, at_exit);
	struct kt_rule *rule = list_first_entry(&probes->all, struct kt_uprobe, list)->rule;
	unsigned long flags;
	struct kt_cpu *cpu;

	if (raw_cpu_read(kt_cpus.busy))
		return 0;
	cpu = kt_cpu_enter(&flags);
	if (kt_rule_live() & rule->bit)
		kt_user_calls_prune(cpu, rule);
	kt_cpu_exit(cpu, flags);
	return 0;
}

static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next KT_PREV_STATE)
{
	unsigned long flags;
	struct kt_rule *rule;
	struct kt_cpu *cpu;
	u32 left;

	if (likely(!READ_ONCE(prev->ptrace)))
		return;
	cpu = kt_cpu_enter(&flags);
	kt_for_each_rule(rule, kt_rule_live(), left) {
		if (rule->uprobes)
			kt_debugger_switch(rule->uprobes);
	}
	kt_cpu_exit(cpu, flags);
}

static void end_goroutines(bool exec)
{
	u32 left;

	for (left = kt_rule_live(); left; left &= left - 1)
		kt_user_calls_end_goroutines(__ffs(left), exec);
}

static void on_exit(void *data, struct task_struct *task KT_GROUP_DEAD)
{
	if (!atomic_read(&task->signal->live))
		end_goroutines(false);
}

static void on_exec(void *data, struct task_struct *task, pid_t old_tid, struct linux_binprm *bprm)
{
	end_goroutines(true);
}

static struct kt_tracepoints tracepoints = KT_TRACEPOINTS({ "sched_switch", on_switch },
							  { "sched_process_exit", on_exit },
							  { "sched_process_exec", on_exec });

/* Fails the build where a prototype is not the kernel's. */
static void __maybe_unused check_prototypes(void)
{
	check_trace_callback_type_sched_switch(on_switch);
	check_trace_callback_type_sched_process_exit(on_exit);
	check_trace_callback_type_sched_process_exec(on_exec);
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

static bool suits(const struct kt_rule *rule, const struct nlattr *role)
{
	const bool calls = rule->kind == &kt_calls_kind || rule->kind == &kt_user_calls_kind;

	return (calls || rule->kind->on_uprobe) &&
	       (!role || (nla_get_u32(role) < KTRAIL_ROLE_MALLOC) == calls);
}

static int check(const struct kt_rule *rule, struct nlattr **attrs, struct netlink_ext_ack *ack)
{
	const bool entry = attrs[KTRAIL_A_NAME] || !attrs[KTRAIL_A_SITE];

	if (!IS_ENABLED(CONFIG_UPROBES))
		return kt_fail(ack, -EOPNOTSUPP,
			       "user functions need a kernel with CONFIG_UPROBES");
	if (!attrs[KTRAIL_A_FILE_FD] || !attrs[KTRAIL_A_ADDRESS] ||
	    (entry && (!attrs[KTRAIL_A_NAME] || !attrs[KTRAIL_A_MODULE] || !attrs[KTRAIL_A_ROLE])))
		return kt_fail(ack, -EINVAL,
			       "a uprobe needs a file, an address, two names and a role");
	if (!suits(rule, attrs[KTRAIL_A_ROLE]))
		return kt_fail(ack, -EINVAL,
			       "this rule has no use for a user function in that role");
	if (entry && kt_uprobes_functions(rule) == KTRAIL_MAX_UPROBES)
		return kt_fail(ack, -E2BIG,
			       "more than " __stringify(KTRAIL_MAX_UPROBES) " user functions");
	if (rule->uprobe_count == KTRAIL_MAX_SITES)
		return kt_fail(ack, -E2BIG,
			       "more than " __stringify(KTRAIL_MAX_SITES) " instructions to probe");
	return 0;
}

static struct kt_uprobe *new_probe(struct nlattr **attrs)
{
	const struct nlattr *name = attrs[KTRAIL_A_NAME], *module = attrs[KTRAIL_A_MODULE];
	const size_t size = name ? nla_len(name) + sizeof(KTRAIL_USER_PREFIX) + nla_len(module) : 0;
	struct kt_uprobe *probe = kzalloc(struct_size(probe, name, size), GFP_KERNEL);

	if (!probe)
		return NULL;
	if (name) {
		snprintf(probe->name, size, "%s%c" KTRAIL_USER_PREFIX "%s", (char *)nla_data(name),
			 '\0', (char *)nla_data(module));
		probe->module = probe->name + strlen(probe->name) + 1;
		probe->role = nla_get_u32(attrs[KTRAIL_A_ROLE]);
	}
	probe->offset = nla_get_u64(attrs[KTRAIL_A_ADDRESS]);
	probe->site = attrs[KTRAIL_A_SITE] ? nla_get_u32(attrs[KTRAIL_A_SITE]) : 0;
	probe->consumer.handler = on_hit;
	probe->consumer.filter = filter;
	return probe;
}

int kt_uprobes_add(struct kt_rule *rule, struct nlattr **attrs, struct netlink_ext_ack *ack)
{
	int err = check(rule, attrs, ack);
	struct kt_uprobe *probe;
	struct file *file;

	if (err)
		return err;
	file = fget(nla_get_u32(attrs[KTRAIL_A_FILE_FD]));
	if (!file || !S_ISREG(file_inode(file)->i_mode)) {
		if (file)
			fput(file);
		return kt_fail(ack, -EBADF, "a uprobe needs an open regular file");
	}
	probe = new_probe(attrs);
	if (probe && !rule->uprobes) {
		rule->uprobes = kzalloc(sizeof(*rule->uprobes), GFP_KERNEL);
		if (rule->uprobes)
			INIT_LIST_HEAD(&rule->uprobes->all);
	}
	if (!probe || !rule->uprobes) {
		kfree(probe);
		fput(file);
		return -ENOMEM;
	}
	probe->rule = rule;
	probe->file = file;
	/* On a stacking file system, mappings are of the file beneath. */
	probe->inode = d_real_inode(file->f_path.dentry);
	probe->modified = modified(probe->inode);
	list_add_tail(&probe->list, &rule->uprobes->all);
	rule->uprobes->functions += !!probe->module;
	rule->uprobes->go |= probe->site & KTRAIL_SITE_GO;
	rule->uprobe_count++;
	if (rule->kind == &kt_calls_kind)
		rule->kind = &kt_user_calls_kind;
	return 0;
}

/* The kernel looks at an instruction only if the file is mapped, and then fails like this. */
static bool is_refusal(long err)
{
	return err == -ENOTSUPP || err == -EOPNOTSUPP || err == -ENOEXEC || err == -EINVAL;
}

/* On failure, the caller removes those that are in. */
int kt_uprobes_insert(struct kt_uprobes *probes)
{
	struct kt_uprobe *probe;
	u32 refused = 0;

	list_for_each_entry(probe, &probes->all, list) {
		void *handle = kt_uprobe_register(probe->inode, probe->offset, &probe->consumer);

		if (IS_ERR(handle)) {
			pr_notice_ratelimited("cannot probe %pD at offset %#llx: error %ld\n",
					      probe->file, probe->offset, PTR_ERR(handle));
			if (!is_refusal(PTR_ERR(handle)) || ++refused == probe->rule->uprobe_count)
				return PTR_ERR(handle);
		} else {
			probe->registered = handle;
		}
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	WRITE_ONCE(probes->session->page->user.refused, refused);
	return 0;
}

/* No handler is running on return. */
void kt_uprobes_remove(struct kt_uprobes *probes)
{
	struct kt_uprobe *probe;

	list_for_each_entry(probe, &probes->all, list) {
		if (probe->registered)
			kt_uprobe_unregister(probe->registered, probe->inode, probe->offset,
					     &probe->consumer);
		probe->registered = NULL;
		cond_resched();
	}
	kt_uprobe_unregister_sync();
}

/* On failure, the caller still calls kt_uprobes_stop(). */
int kt_uprobes_start(struct kt_rule *rule, struct kt_session *session, struct netlink_ext_ack *ack)
{
	struct kt_uprobes *probes = rule->uprobes;
	struct kt_uprobe *probe;
	int err;

	if (!probes)
		return 0;
	list_for_each_entry(probe, &probes->all, list) {
		const int label = probe->module ? kt_label_intern(probe->name, probe->module) : 0;

		if (label < 0)
			return label;
		probe->label = label;
	}
	err = kt_tracepoints_get(&tracepoints, rule->bit);
	if (err)
		return err;
	probes->session = session;
	probes->at_exit = (struct kprobe){ .symbol_name = "do_exit", .pre_handler = on_do_exit };
	if (rule->kind != &kt_user_calls_kind || rule->entry_only ||
	    register_kprobe(&probes->at_exit))
		probes->at_exit.pre_handler = NULL;
	err = kt_debugger_watch(probes);
	if (err)
		return kt_fail(ack, err,
			       "the kernel cannot probe a user function; dmesg says which");
	return 0;
}

void kt_uprobes_stop(struct kt_rule *rule)
{
	struct kt_uprobes *probes = rule->uprobes;

	kt_tracepoints_put(&tracepoints, rule->bit);
	if (!probes || !probes->session)
		return;
	kt_debugger_unwatch(probes);
	if (probes->at_exit.pre_handler)
		unregister_kprobe(&probes->at_exit);
	probes->session = NULL;
}

void kt_uprobes_free(struct kt_rule *rule)
{
	struct kt_uprobe *probe, *next;

	if (!rule->uprobes)
		return;
	list_for_each_entry_safe(probe, next, &rule->uprobes->all, list) {
		fput(probe->file);
		kfree(probe);
	}
	kfree(rule->uprobes);
}
