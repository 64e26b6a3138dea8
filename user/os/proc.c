// SPDX-License-Identifier: GPL-2.0
/* What /proc says about threads. */
#include "os/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "os/procfs.h"

#define PF_KTHREAD 0x00200000
#define READ_SIZE 65536

/* Of /proc/PID/stat, numbered as in proc(5). */
enum field {
	FIELD_PARENT = 4,
	FIELD_FLAGS = 9,
	FIELD_STARTED = 22,
	FIELD_SIZE = 23,
	FIELD_CODE = 26,
	FIELD_STACK = 28,
	FIELD_CPU = 39,
	FIELDS
};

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

void proc_read_whole(const char *path, struct buffer *text)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t length;

	if (fd < 0)
		return;
	while ((length = TEMP_FAILURE_RETRY(read(fd, buffer_room(text, READ_SIZE), READ_SIZE))) > 0)
		text->length += length;
	close(fd);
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
	name = strchr(text, '(');
	rest = strrchr(text, ')');
	if (!name || !rest || rest < name || strlen(rest) < 4)
		return false;
	*stat = (struct proc_stat){ .state = rest[2] };
	memcpy(stat->comm, name + 1, MIN((size_t)(rest - name - 1), sizeof(stat->comm) - 1));
	rest += 3;
	for (int field = FIELD_PARENT; field < FIELDS; field++)
		fields[field] = strtoull(rest, &rest, 10);
	stat->kernel_thread = fields[FIELD_FLAGS] & PF_KTHREAD;
	stat->parent = fields[FIELD_PARENT];
	stat->cpu = fields[FIELD_CPU];
	stat->started = fields[FIELD_STARTED] * (NS_PER_S / sysconf(_SC_CLK_TCK));
	stat->layout = fields[FIELD_SIZE] + fields[FIELD_CODE] + fields[FIELD_STACK];
	return true;
}
