// SPDX-License-Identifier: GPL-2.0
/* What /proc says about processes and threads. */
#include "os/process.h"

#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "os/procfs.h"

#define INITIAL_PID_NAMESPACE 0xeffffffcU /* the kernel's PROC_PID_INIT_INO */
#define PF_KTHREAD 0x00200000

/* Of /proc/PID/stat, numbered as in proc(5). */
enum field {
	FIELD_PARENT = 4,
	FIELD_TERMINAL = 7,
	FIELD_FLAGS = 9,
	FIELD_THREADS = 20,
	FIELD_STARTED = 22,
	FIELD_SIZE = 23,
	FIELD_CODE = 26,
	FIELD_STACK = 28,
	FIELD_CPU = 39,
	FIELDS
};

bool proc_sees_everyone(void)
{
	struct stat namespace;

	return stat("/proc/self/ns/pid", &namespace) || namespace.st_ino == INITIAL_PID_NAMESPACE;
}

/* NSpid has an id for each PID namespace from that of /proc down to the process's own. */
static bool has_outer_ids(void)
{
	FILE *file = fopen("/proc/self/status", "re");
	bool outer = false;
	char *line = NULL;
	size_t size = 0;

	if (!file)
		return true;
	while (getline(&line, &size, file) > 0)
		if (!strncmp(line, "NSpid:", strlen("NSpid:")))
			outer = strchr(line, '\t') != strrchr(line, '\t');
	free(line);
	fclose(file);
	return outer;
}

/* After `unshare --pid` without a new /proc, its ids mean other processes than ktrail's do. */
static bool is_usable(void)
{
	static int usable = -1;

	if (usable < 0)
		usable = !has_outer_ids();
	return usable;
}

static void list_ids(const char *path, u32_array *ids)
{
	DIR *folder = opendir(path);
	struct dirent *entry;

	if (!folder)
		return;
	while ((entry = readdir(folder)))
		if (atoi(entry->d_name) > 0)
			array_push(ids, atoi(entry->d_name));
	closedir(folder);
}

void proc_processes(u32_array *pids)
{
	list_ids("/proc", pids);
}

void proc_threads(uint32_t pid, u32_array *tids)
{
	char path[32];

	snprintf(path, sizeof(path), "/proc/%u/task", pid);
	list_ids(path, tids);
}

bool proc_read(uint32_t pid, uint32_t tid, const char *name, char *text, size_t size)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%u/task/%u/%s", pid, tid, name);
	return procfs_read(path, text, size);
}

bool proc_stat(uint32_t pid, uint32_t tid, struct proc_stat *stat)
{
	char text[1024], *name, *rest;
	uint64_t fields[FIELDS];

	if (!proc_read(pid, tid, "stat", text, sizeof(text)))
		return false;
	/* The name may hold anything, brackets included. */
	name = strchr(text, '(');
	rest = strrchr(text, ')');
	if (!name || !rest || rest < name || strlen(rest) < 4)
		return false;
	*stat = (struct proc_stat){ .pid = pid, .state = rest[2] };
	memcpy(stat->comm, name + 1, MIN((size_t)(rest - name - 1), sizeof(stat->comm) - 1));
	rest += 3;
	for (int field = FIELD_PARENT; field < FIELDS; field++)
		fields[field] = strtoull(rest, &rest, 10);
	stat->kernel_thread = fields[FIELD_FLAGS] & PF_KTHREAD;
	stat->parent = fields[FIELD_PARENT];
	stat->terminal = (uint32_t)fields[FIELD_TERMINAL];
	stat->threads = fields[FIELD_THREADS];
	stat->cpu = fields[FIELD_CPU];
	stat->started = fields[FIELD_STARTED] * (NS_PER_S / sysconf(_SC_CLK_TCK));
	stat->layout = fields[FIELD_SIZE] + fields[FIELD_CODE] + fields[FIELD_STACK];
	return true;
}

static bool read_process(pid_t pid, struct proc_stat *process)
{
	return is_usable() && proc_stat(pid, pid, process);
}

static int compare_processes(const void *a, const void *b)
{
	return ((const struct proc_stat *)a)->pid - ((const struct proc_stat *)b)->pid;
}

void proc_list(process_array *processes)
{
	struct proc_stat process;
	u32_array pids = { 0 };

	proc_processes(&pids);
	for (size_t i = 0; i < pids.count; i++)
		if (read_process(pids.items[i], &process))
			array_push(processes, process);
	array_free(&pids);
	array_sort(processes, compare_processes);
}

bool proc_descends(const process_array *processes, const struct proc_stat *process, pid_t ancestor)
{
	/* The list is no snapshot, so reused ids could make a loop of it. */
	for (size_t steps = 0; process && steps < processes->count; steps++) {
		struct proc_stat parent = { .pid = process->parent };

		if (process->pid == ancestor)
			return true;
		process = bsearch(&parent, processes->items, processes->count, sizeof(parent),
				  compare_processes);
	}
	return false;
}

bool proc_alive(pid_t id, bool any_thread)
{
	struct proc_stat process;

	if (!read_process(id, &process))
		return !kill(id, 0) || errno != ESRCH;
	return !strchr("ZX", process.state) || (any_thread && process.threads > 1);
}

pid_t proc_process_of(pid_t tid)
{
	char path[32];
	long pid;

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	pid = is_usable() ? procfs_number(path, "\nTgid:") : 0;
	return MAX(pid, 0);
}
