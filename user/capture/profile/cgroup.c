// SPDX-License-Identifier: GPL-2.0
/* Lists the threads in a cgroup and in those below it. */
#include "capture/profile/cgroup.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "os/process.h"

#define MAX_ANCESTORS 32

static void list_below(int parent, const char *name, struct map *tids)
{
	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	struct dirent *entry;
	unsigned int tid;
	FILE *file;

	if (!folder)
		return;
	file = fdopen(openat(fd, "cgroup.threads", O_RDONLY | O_CLOEXEC), "r");
	while (file && fscanf(file, "%u", &tid) == 1)
		map_set(tids, tid, 1);
	if (file)
		fclose(file);
	while ((entry = readdir(folder)))
		if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") &&
		    strcmp(entry->d_name, ".."))
			list_below(fd, entry->d_name, tids);
	closedir(folder);
}

void cgroup_list(int folder, struct map *tids)
{
	list_below(folder, ".", tids);
}

void cgroup_members_update(struct cgroup_members *members)
{
	map_free(&members->before);
	members->before = members->now;
	members->now = (struct map){ 0 };
	cgroup_list(members->folder, &members->now);
}

static bool is_listed(const struct cgroup_members *members, uint32_t tid)
{
	return map_get(&members->now, tid) || map_get(&members->before, tid);
}

bool cgroup_members_have(const struct cgroup_members *members, struct symbols *symbols,
			 const struct task *task, uint64_t time)
{
	uint32_t pid = task->pid;

	for (int i = 0; pid && i < MAX_ANCESTORS; i++) {
		if (is_listed(members, i ? pid : task->tid) || is_listed(members, pid))
			return true;
		if (proc_alive(pid, true))
			break;
		pid = symbols_parent(symbols, pid, time);
	}
	return false;
}

void cgroup_members_release(struct cgroup_members *members)
{
	if (members->folder >= 0)
		close(members->folder);
	map_free(&members->now);
	map_free(&members->before);
}
