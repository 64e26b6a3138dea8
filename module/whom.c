// SPDX-License-Identifier: GPL-2.0
/* Whom a rule traces. */
#include <linux/cgroup.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <net/netlink.h>

#include "engine.h"
#include "whom.h"

static bool in_cgroup(struct cgroup *cgroup)
{
#ifdef CONFIG_CGROUPS
	/* Interrupts are off, which holds RCU back; the idle tasks' set is never freed. */
	return cgroup_is_descendant(rcu_dereference_raw(current->cgroups)->dfl_cgrp, cgroup);
#else
	return false;
#endif
}

bool kt_whom_has_name_and_cgroup(const struct kt_whom *whom)
{
	unsigned int i;

	if (whom->cgroup && !in_cgroup(whom->cgroup))
		return false;
	for (i = 0; i < whom->comm_count; i++) {
		if (!strncmp(whom->comms[i], current->comm, KTRAIL_COMM_LEN))
			return true;
	}
	return !whom->comm_count;
}

/* Before the child first runs. */
void kt_whom_forked(struct kt_whom *whom, const struct task_struct *parent,
		    const struct task_struct *child)
{
	const bool joins = whom->children && child->pid == child->tgid &&
			   kt_whom_lists(whom, parent);

	if (kt_ids_have(whom->threads, child->pid))
		clear_bit(child->pid, whom->threads);
	if (whom->processes && kt_ids_have(whom->processes, child->pid) != joins)
		assign_bit(child->pid, whom->processes, joins);
	if (READ_ONCE(whom->pending) == child->pid)
		WRITE_ONCE(whom->pending, 0);
}

void kt_whom_executed(struct kt_whom *whom, const struct task_struct *task, pid_t old_tid)
{
	if (READ_ONCE(whom->pending) == task->tgid) {
		set_bit(task->tgid, whom->processes);
		WRITE_ONCE(whom->pending, 0);
	}
	/* A thread that execs takes over the id of its leader. */
	if (whom->threads && old_tid != task->pid)
		assign_bit(task->pid, whom->threads, test_and_clear_bit(old_tid, whom->threads));
}

pid_t kt_whom_global_id(u32 id, bool process)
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

static int need_ids(unsigned long **ids)
{
	if (!*ids)
		*ids = vzalloc(BITS_TO_BYTES(PID_MAX_LIMIT));
	return *ids ? 0 : -ENOMEM;
}

static int parse_ids(unsigned long **ids, const struct nlattr *attr, bool process,
		     struct netlink_ext_ack *ack)
{
	const u32 *given;
	unsigned int i;

	if (!attr)
		return 0;
	if (nla_len(attr) % sizeof(*given))
		return kt_fail(ack, -EINVAL, "a list of ids is cut short");
	if (need_ids(ids))
		return -ENOMEM;
	given = nla_data(attr);
	for (i = 0; i < nla_len(attr) / sizeof(*given); i++) {
		pid_t id = kt_whom_global_id(given[i], process);

		if (!id)
			return kt_fail(ack, -ESRCH, "a process or thread to trace does not exist");
		__set_bit(id, *ids);
	}
	return 0;
}

/* Later ones join as they are forked. */
static void add_descendants(struct kt_whom *whom)
{
	struct task_struct *task, *above;

	rcu_read_lock();
	for_each_process(task) {
		for (above = task; above->pid && !kt_whom_lists(whom, above);)
			above = rcu_dereference(above->real_parent);
		if (above->pid && above != task)
			__set_bit(task->tgid, whom->processes);
	}
	rcu_read_unlock();
}

static int parse_family(struct kt_whom *whom, struct nlattr **attrs, struct netlink_ext_ack *ack)
{
	if (attrs[KTRAIL_A_EXEC_PID]) {
		whom->pending = kt_whom_global_id(nla_get_u32(attrs[KTRAIL_A_EXEC_PID]), true);
		if (!whom->pending)
			return kt_fail(ack, -ESRCH, "the command to trace has already ended");
	}
	whom->children = attrs[KTRAIL_A_CHILDREN];
	if ((whom->pending || (whom->children && whom->threads)) && need_ids(&whom->processes))
		return -ENOMEM;
	if (whom->children && whom->processes)
		add_descendants(whom);
	return 0;
}

static int parse_comms(struct kt_whom *whom, const struct nlattr *attr, struct netlink_ext_ack *ack)
{
	unsigned int i;

	if (!attr)
		return 0;
	if (!nla_len(attr) || nla_len(attr) % KTRAIL_COMM_LEN)
		return kt_fail(ack, -EINVAL, "a list of task names is cut short");
	whom->comms = kzalloc(nla_len(attr), GFP_KERNEL);
	if (!whom->comms)
		return -ENOMEM;
	whom->comm_count = nla_len(attr) / KTRAIL_COMM_LEN;
	for (i = 0; i < whom->comm_count; i++)
		strscpy_pad(whom->comms[i], nla_data(attr) + i * KTRAIL_COMM_LEN, KTRAIL_COMM_LEN);
	return 0;
}

static int parse_cgroup(struct kt_whom *whom, const struct nlattr *attr,
			struct netlink_ext_ack *ack)
{
	if (!attr)
		return 0;
#ifdef CONFIG_CGROUPS
	whom->cgroup = cgroup_get_from_fd(nla_get_u32(attr));
#endif
	if (!IS_ERR_OR_NULL(whom->cgroup))
		return 0;
	whom->cgroup = NULL;
	return kt_fail(ack, -EINVAL, "the cgroup is not a folder of the cgroup v2 file system");
}

static int parse_cpus(struct kt_whom *whom, const struct nlattr *attr, struct netlink_ext_ack *ack)
{
	if (!attr)
		return 0;
	if (nla_len(attr) % sizeof(u32))
		return kt_fail(ack, -EINVAL, "a set of CPUs is cut short");
	whom->cpus = bitmap_zalloc(BITS_PER_BYTE * cpumask_size(), GFP_KERNEL);
	if (!whom->cpus)
		return -ENOMEM;
	bitmap_from_arr32(whom->cpus, nla_data(attr),
			  min_t(unsigned int, nr_cpu_ids, nla_len(attr) * BITS_PER_BYTE));
	if (bitmap_empty(whom->cpus, nr_cpu_ids))
		return kt_fail(ack, -EINVAL, "this machine has none of the CPUs to trace");
	return 0;
}

int kt_whom_parse(struct kt_whom *whom, struct nlattr **attrs, struct netlink_ext_ack *ack)
{
	int err = parse_ids(&whom->processes, attrs[KTRAIL_A_PIDS], true, ack);

	err = err ?: parse_ids(&whom->threads, attrs[KTRAIL_A_TIDS], false, ack);
	err = err ?: parse_family(whom, attrs, ack);
	err = err ?: parse_comms(whom, attrs[KTRAIL_A_COMMS], ack);
	err = err ?: parse_cgroup(whom, attrs[KTRAIL_A_CGROUP_FD], ack);
	return err ?: parse_cpus(whom, attrs[KTRAIL_A_CPUS], ack);
}

void kt_whom_free(struct kt_whom *whom)
{
	vfree(whom->processes);
	vfree(whom->threads);
	kfree(whom->comms);
#ifdef CONFIG_CGROUPS
	if (whom->cgroup)
		cgroup_put(whom->cgroup);
#endif
	bitmap_free(whom->cpus);
}
