// SPDX-License-Identifier: GPL-2.0
/* What /proc says about processes. */
#include "os/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define INITIAL_PID_NAMESPACE 0xeffffffcU /* the kernel's PROC_PID_INIT_INO */

bool procfs_read(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length;

	if (fd < 0)
		return false;
	length = read(fd, text, size - 1);
	close(fd);
	if (length <= 0)
		return false;
	text[length - (text[length - 1] == '\n')] = '\0';
	return true;
}

long procfs_number(const char *path, const char *label)
{
	char text[1024];
	const char *found = procfs_read(path, text, sizeof(text)) ? strstr(text, label) : NULL;

	return found ? strtol(found + strlen(label), NULL, 10) : -1;
}

bool procfs_sees_everyone(void)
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

static bool read_process(pid_t pid, struct process *process)
{
	char path[32], text[1024], *open, *close;
	int terminal;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	if (!is_usable() || !procfs_read(path, text, sizeof(text)))
		return false;
	/* The name may hold anything, brackets included. */
	open = strchr(text, '(');
	close = strrchr(text, ')');
	if (!open || !close || close < open)
		return false;
	*process = (struct process){ .pid = pid };
	memcpy(process->comm, open + 1, MIN((size_t)(close - open - 1), sizeof(process->comm) - 1));
	if (sscanf(close + 1,
		   " %c %d %*s %*s %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %d",
		   &process->state, &process->parent, &terminal, &process->threads) != 4)
		return false;
	process->terminal = (unsigned int)terminal;
	return true;
}

static int compare_processes(const void *a, const void *b)
{
	return ((const struct process *)a)->pid - ((const struct process *)b)->pid;
}

void procfs_list(process_array *processes)
{
	DIR *folder = opendir("/proc");
	struct dirent *entry;

	if (!folder)
		return;
	while ((entry = readdir(folder))) {
		pid_t pid = atoi(entry->d_name);
		struct process process;

		if (pid > 0 && read_process(pid, &process))
			array_push(processes, process);
	}
	closedir(folder);
	array_sort(processes, compare_processes);
}

bool procfs_descends(const process_array *processes, const struct process *process, pid_t ancestor)
{
	/* The list is no snapshot, so reused ids could make a loop of it. */
	for (size_t steps = 0; process && steps < processes->count; steps++) {
		struct process parent = { .pid = process->parent };

		if (process->pid == ancestor)
			return true;
		process = bsearch(&parent, processes->items, processes->count, sizeof(parent),
				  compare_processes);
	}
	return false;
}

bool procfs_alive(pid_t id, bool any_thread)
{
	struct process process;

	if (!read_process(id, &process))
		return !kill(id, 0) || errno != ESRCH;
	return !strchr("ZX", process.state) || (any_thread && process.threads > 1);
}

pid_t procfs_process_of(pid_t tid)
{
	char path[32];
	long pid;

	snprintf(path, sizeof(path), "/proc/%d/status", tid);
	pid = is_usable() ? procfs_number(path, "\nTgid:") : 0;
	return MAX(pid, 0);
}
