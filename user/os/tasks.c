// SPDX-License-Identifier: GPL-2.0
/* Finds the tasks, CPUs and cgroup that a task filter names on this machine. */
#include "os/tasks.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "os/process.h"
#include "os/procfs.h"

/* The first of @cpus that one of the kernel's lists lacks, or -1. The list is left in @text. */
static int first_cpu_outside(const u32_array *cpus, const char *path, char *text, size_t size)
{
	u32_array listed = { 0 };
	int missing = -1;

	if (cpus->count && procfs_read(path, text, size) &&
	    !task_filter_parse_cpus(&listed, path, text))
		for (uint32_t cpu = 0; missing < 0 && cpu < cpus->count * 32; cpu++)
			if (cpu_mask_has(cpus, cpu) && !cpu_mask_has(&listed, cpu))
				missing = cpu;
	array_free(&listed);
	return missing;
}

static int check_cpus(const u32_array *cpus)
{
	char list[4096];
	int cpu = first_cpu_outside(cpus, "/sys/devices/system/cpu/possible", list, sizeof(list));

	if (cpu >= 0)
		return msg_error("--cpu: there is no CPU %d; this machine has %s", cpu, list);
	cpu = first_cpu_outside(cpus, "/sys/devices/system/cpu/online", list, sizeof(list));
	if (cpu >= 0)
		msg_warning("CPU %d is offline; the online ones are %s", cpu, list);
	return 0;
}

int task_filter_check(const struct task_filter *task_filter)
{
	for (size_t i = 0; i < task_filter->pids.count; i++) {
		pid_t pid = task_filter->pids.items[i], process = proc_process_of(pid);

		if (!proc_alive(pid, true))
			return msg_error("--pid: there is no running process %d", pid);
		if (process && process != pid)
			return msg_error("--pid: %d is a thread; use --tid %d, or --pid %d for its "
					 "whole process",
					 pid, pid, process);
	}
	for (size_t i = 0; i < task_filter->tids.count; i++)
		if (!proc_alive(task_filter->tids.items[i], false))
			return msg_error("--tid: there is no running thread %u",
					 task_filter->tids.items[i]);
	return check_cpus(&task_filter->cpus);
}

int task_filter_open_cgroup(const struct task_filter *task_filter)
{
	static const char *const roots[] = { "", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/" };

	for (size_t i = 0; i < ARRAY_SIZE(roots) && *task_filter->cgroup; i++) {
		char *path = xasprintf("%s%s", roots[i], task_filter->cgroup);
		int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		struct statfs filesystem;

		free(path);
		if (fd < 0)
			continue;
		if (!fstatfs(fd, &filesystem) && filesystem.f_type == CGROUP2_SUPER_MAGIC)
			return fd;
		close(fd);
	}
	msg_error("--cgroup: '%s' is not a cgroup v2 directory", task_filter->cgroup);
	msg_hint("give a path under /sys/fs/cgroup, or one that /proc/PID/cgroup shows");
	return -1;
}

bool task_filter_exited(const struct task_filter *task_filter)
{
	for (size_t i = 0; i < task_filter->pids.count; i++)
		if (proc_alive(task_filter->pids.items[i], true))
			return false;
	for (size_t i = 0; i < task_filter->tids.count; i++)
		if (proc_alive(task_filter->tids.items[i], false))
			return false;
	return task_filter_has_ids(task_filter);
}

static bool is_below(const process_array *processes, const struct proc_stat *process,
		     pid_t ancestor)
{
	return process->pid != ancestor && proc_descends(processes, process, ancestor);
}

void proc_family(const struct task_filter *task_filter, u32_array *pids)
{
	process_array processes = { 0 };
	u32_array roots = { 0 };

	for (size_t i = 0; i < task_filter->pids.count; i++) {
		array_push(pids, task_filter->pids.items[i]);
		array_push(&roots, task_filter->pids.items[i]);
	}
	for (size_t i = 0; i < task_filter->tids.count; i++)
		array_push(&roots, proc_process_of(task_filter->tids.items[i]));
	if (task_filter->children)
		proc_list(&processes);
	for (size_t i = 0; i < processes.count; i++) {
		const struct proc_stat *process = &processes.items[i];

		for (size_t j = 0; j < roots.count && process->pid != getpid(); j++)
			if (is_below(&processes, process, roots.items[j]) &&
			    !u32_array_has(pids, process->pid))
				array_push(pids, process->pid);
	}
	array_free(&processes);
	array_free(&roots);
}
