// SPDX-License-Identifier: GPL-2.0
/* Parses task filters, and keeps them up to date as tasks fork and exec. */
#include <linux/cgroup.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <net/netlink.h>

#include "core/lock.h"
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
		pid_t id = kt_task_filter_global_id(given[i], process);

		if (!id)
			return kt_fail(ack, -ESRCH, "a process or thread to trace does not exist");
		__set_bit(id, *ids);
	}
	return 0;
}

/* Later ones join as they are forked. */
static void add_descendants(struct kt_task_filter *filter)
{
	struct task_struct *task, *above;

	rcu_read_lock();
	for_each_process(task) {
		for (above = task; above->pid && !kt_task_filter_lists(filter, above);)
			above = rcu_dereference(above->real_parent);
		if (above->pid && above != task)
			__set_bit(task->tgid, filter->processes);
	}
	rcu_read_unlock();
}

static int parse_family(struct kt_task_filter *filter, struct nlattr **attrs,
			struct netlink_ext_ack *ack)
{
	if (attrs[KTRAIL_A_EXEC_PID]) {
		filter->exec_pid =
			kt_task_filter_global_id(nla_get_u32(attrs[KTRAIL_A_EXEC_PID]), true);
		if (!filter->exec_pid)
			return kt_fail(ack, -ESRCH, "the command to trace has already ended");
	}
	filter->children = attrs[KTRAIL_A_CHILDREN];
	if ((filter->exec_pid || (filter->children && filter->threads)) &&
	    need_ids(&filter->processes))
		return -ENOMEM;
	if (filter->children && filter->processes)
		add_descendants(filter);
	return 0;
}

static int parse_comms(struct kt_task_filter *filter, const struct nlattr *attr,
		       struct netlink_ext_ack *ack)
{
	unsigned int i;

	if (!attr)
		return 0;
	if (!nla_len(attr) || nla_len(attr) % KTRAIL_COMM_LEN)
		return kt_fail(ack, -EINVAL, "a list of task names is cut short");
	filter->comms = kzalloc(nla_len(attr), GFP_KERNEL);
	if (!filter->comms)
		return -ENOMEM;
	filter->comm_count = nla_len(attr) / KTRAIL_COMM_LEN;
	for (i = 0; i < filter->comm_count; i++)
		strscpy_pad(filter->comms[i], nla_data(attr) + i * KTRAIL_COMM_LEN,
			    KTRAIL_COMM_LEN);
	return 0;
}

static int parse_cgroup(struct kt_task_filter *filter, const struct nlattr *attr,
			struct netlink_ext_ack *ack)
{
	if (!attr)
		return 0;
#ifdef CONFIG_CGROUPS
	filter->cgroup = cgroup_get_from_fd(nla_get_u32(attr));
#endif
	if (!IS_ERR_OR_NULL(filter->cgroup))
		return 0;
	filter->cgroup = NULL;
	return kt_fail(ack, -EINVAL, "the cgroup is not a folder of the cgroup v2 file system");
}

static int parse_cpus(struct kt_task_filter *filter, const struct nlattr *attr,
		      struct netlink_ext_ack *ack)
{
	if (!attr)
		return 0;
	if (nla_len(attr) % sizeof(u32))
		return kt_fail(ack, -EINVAL, "a set of CPUs is cut short");
	filter->cpus = bitmap_zalloc(BITS_PER_BYTE * cpumask_size(), GFP_KERNEL);
	if (!filter->cpus)
		return -ENOMEM;
	bitmap_from_arr32(filter->cpus, nla_data(attr),
			  min_t(unsigned int, nr_cpu_ids, nla_len(attr) * BITS_PER_BYTE));
	if (bitmap_empty(filter->cpus, nr_cpu_ids))
		return kt_fail(ack, -EINVAL, "this machine has none of the CPUs to trace");
	return 0;
}

int kt_task_filter_parse(struct kt_task_filter *filter, struct nlattr **attrs,
			 struct netlink_ext_ack *ack)
{
	int err = parse_ids(&filter->processes, attrs[KTRAIL_A_PIDS], true, ack);

	err = err ?: parse_ids(&filter->threads, attrs[KTRAIL_A_TIDS], false, ack);
	err = err ?: parse_family(filter, attrs, ack);
	err = err ?: parse_comms(filter, attrs[KTRAIL_A_COMMS], ack);
	err = err ?: parse_cgroup(filter, attrs[KTRAIL_A_CGROUP_FD], ack);
	return err ?: parse_cpus(filter, attrs[KTRAIL_A_CPUS], ack);
}

void kt_task_filter_free(struct kt_task_filter *filter)
{
	vfree(filter->processes);
	vfree(filter->threads);
	kfree(filter->comms);
#ifdef CONFIG_CGROUPS
	if (filter->cgroup)
		cgroup_put(filter->cgroup);
#endif
	bitmap_free(filter->cpus);
}
