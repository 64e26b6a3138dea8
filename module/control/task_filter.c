// SPDX-License-Identifier: GPL-2.0
/* Builds a task filter from the attributes of a request. */
#include <linux/cgroup.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>
#include <net/netlink.h>

#include "control/task_filter.h"
#include "core/error.h"
#include "core/task_filter.h"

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
