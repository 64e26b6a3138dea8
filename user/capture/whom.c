// SPDX-License-Identifier: GPL-2.0
/* Whom to trace: the options as parsed, and what they mean. */
#include "capture/whom.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/units.h"
#include "capture/procfs.h"

#define MAX_CPUS 8192

typedef int parse_item(void *field, const char *option, char *item);

bool u32_array_has(const u32_array *array, uint32_t value)
{
	for (size_t i = 0; i < array->count; i++)
		if (array->items[i] == value)
			return true;
	return false;
}

static int parse_list(void *field, const char *option, const char *value, parse_item *parse)
{
	char *copy = xstrdup(value), *rest = copy, *item;
	int status = 0;

	while (!status && (item = strsep(&rest, ",")))
		status = *item ? parse(field, option, item) :
				 msg_error("%s: '%s' has an empty item", option, value);
	free(copy);
	return status;
}

static int parse_id(void *field, const char *option, char *item)
{
	u32_array *ids = field;
	uint64_t id;

	if (parse_number(option, item, 1, INT32_MAX, &id))
		return -1;
	if (u32_array_has(ids, id))
		return 0;
	if (ids->count == KTRAIL_MAX_IDS)
		return msg_error("%s takes at most %d ids; try --comm or --cgroup", option,
				 KTRAIL_MAX_IDS);
	array_push(ids, id);
	return 0;
}

static int parse_comm(void *field, const char *option, char *item)
{
	comm_array *comms = field;
	struct comm comm = { "" };

	if (comms->count == KTRAIL_MAX_IDS)
		return msg_error("%s takes at most %d names", option, KTRAIL_MAX_IDS);
	memcpy(comm.text, item, strnlen(item, sizeof(comm.text) - 1));
	array_push(comms, comm);
	return 0;
}

static int parse_cpu_range(void *field, const char *option, char *item)
{
	u32_array *cpus = field;
	char *dash = strchr(item + 1, '-');
	uint64_t first, last;

	if (dash)
		*dash = '\0';
	if (parse_number(option, item, 0, MAX_CPUS - 1, &first) ||
	    parse_number(option, dash ? dash + 1 : item, first, MAX_CPUS - 1, &last))
		return -1;
	for (uint64_t cpu = first; cpu <= last; cpu++)
		*array_slot(cpus, cpu / 32) |= 1U << cpu % 32;
	return 0;
}

int whom_parse_ids(void *ids, const char *option, const char *value)
{
	return parse_list(ids, option, value, parse_id);
}

int whom_parse_comms(void *comms, const char *option, const char *value)
{
	return parse_list(comms, option, value, parse_comm);
}

int whom_parse_cpus(void *cpus, const char *option, const char *value)
{
	return parse_list(cpus, option, value, parse_cpu_range);
}

void whom_release(struct whom *whom)
{
	array_free(&whom->pids);
	array_free(&whom->tids);
	array_free(&whom->comms);
	array_free(&whom->cpus);
}

bool whom_has_ids(const struct whom *whom)
{
	return whom->pids.count || whom->tids.count;
}

bool whom_filters_tasks(const struct whom *whom)
{
	return whom_has_ids(whom) || whom->comms.count || whom->cgroup;
}

bool whom_filters(const struct whom *whom)
{
	return whom_filters_tasks(whom) || whom->cpus.count;
}

bool whom_given(const struct whom *whom)
{
	return whom_filters(whom) || whom->all;
}

bool whom_matches_task(const struct whom *whom, const struct task *task)
{
	if (whom_has_ids(whom) && !u32_array_has(&whom->pids, task->pid) &&
	    !u32_array_has(&whom->tids, task->tid))
		return false;
	for (size_t i = 0; i < whom->comms.count; i++)
		if (!strcmp(whom->comms.items[i].text, task->comm))
			return true;
	return !whom->comms.count;
}

static bool has_cpu(const u32_array *cpus, uint32_t cpu)
{
	return cpu / 32 < cpus->count && cpus->items[cpu / 32] >> cpu % 32 & 1;
}

bool whom_matches_cpu(const struct whom *whom, uint32_t cpu)
{
	return !whom->cpus.count || has_cpu(&whom->cpus, cpu);
}

/* The first of @cpus that one of the kernel's lists lacks, or -1. The list is left in @text. */
static int first_cpu_outside(const u32_array *cpus, const char *path, char *text, size_t size)
{
	u32_array listed = { 0 };
	int missing = -1;

	if (cpus->count && procfs_read(path, text, size) && !whom_parse_cpus(&listed, path, text))
		for (uint32_t cpu = 0; missing < 0 && cpu < cpus->count * 32; cpu++)
			if (has_cpu(cpus, cpu) && !has_cpu(&listed, cpu))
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

int whom_check(const struct whom *whom)
{
	for (size_t i = 0; i < whom->pids.count; i++) {
		pid_t pid = whom->pids.items[i], process = procfs_process_of(pid);

		if (!procfs_alive(pid, true))
			return msg_error("--pid: there is no running process %d", pid);
		if (process && process != pid)
			return msg_error("--pid: %d is a thread; use --tid %d, or --pid %d for its "
					 "whole process",
					 pid, pid, process);
	}
	for (size_t i = 0; i < whom->tids.count; i++)
		if (!procfs_alive(whom->tids.items[i], false))
			return msg_error("--tid: there is no running thread %u",
					 whom->tids.items[i]);
	return check_cpus(&whom->cpus);
}

int whom_open_cgroup(const struct whom *whom)
{
	static const char *const roots[] = { "", "/sys/fs/cgroup/", "/sys/fs/cgroup/unified/" };

	for (size_t i = 0; i < ARRAY_SIZE(roots) && *whom->cgroup; i++) {
		char *path = xasprintf("%s%s", roots[i], whom->cgroup);
		int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		struct statfs filesystem;

		free(path);
		if (fd < 0)
			continue;
		if (!fstatfs(fd, &filesystem) && filesystem.f_type == CGROUP2_SUPER_MAGIC)
			return fd;
		close(fd);
	}
	msg_error("--cgroup: '%s' is not a cgroup v2 directory", whom->cgroup);
	msg_hint("give a path under /sys/fs/cgroup, or one that /proc/PID/cgroup shows");
	return -1;
}

bool whom_exited(const struct whom *whom)
{
	for (size_t i = 0; i < whom->pids.count; i++)
		if (procfs_alive(whom->pids.items[i], true))
			return false;
	for (size_t i = 0; i < whom->tids.count; i++)
		if (procfs_alive(whom->tids.items[i], false))
			return false;
	return whom_has_ids(whom);
}

static void add_name(struct buffer *text, bool as_option, const char *name)
{
	if (text->length)
		buffer_puts(text, as_option ? " " : ", ");
	buffer_printf(text, "%s%s", as_option ? "--" : "", name);
}

static void add_ids(struct buffer *text, bool as_option, const char *name, const u32_array *ids)
{
	if (ids->count)
		add_name(text, as_option, name);
	for (size_t i = 0; i < ids->count; i++)
		buffer_printf(text, "%c%u", i ? ',' : ' ', ids->items[i]);
}

static void add_cpus(struct buffer *text, const u32_array *cpus)
{
	char separator = ' ';

	for (uint32_t cpu = 0; cpu < cpus->count * 32; cpu++) {
		if (!has_cpu(cpus, cpu))
			continue;
		if (!cpu || !has_cpu(cpus, cpu - 1))
			buffer_printf(text, "%c%u", separator, cpu);
		else if (!has_cpu(cpus, cpu + 1))
			buffer_printf(text, "-%u", cpu);
		separator = ',';
	}
}

void whom_describe(const struct whom *whom, bool as_options, struct buffer *text)
{
	add_ids(text, as_options, "pid", &whom->pids);
	add_ids(text, as_options, "tid", &whom->tids);
	if (whom->children)
		add_name(text, as_options, as_options ? "children" : "with children");
	if (whom->comms.count)
		add_name(text, as_options, "comm");
	for (size_t i = 0; i < whom->comms.count; i++)
		buffer_printf(text, "%c%s", i ? ',' : ' ', whom->comms.items[i].text);
	if (whom->cgroup) {
		add_name(text, as_options, "cgroup");
		buffer_printf(text, " %s", whom->cgroup);
	}
	if (whom->cpus.count) {
		add_name(text, as_options, as_options ? "cpu" : "CPUs");
		add_cpus(text, &whom->cpus);
	}
}
