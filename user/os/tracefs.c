// SPDX-License-Identifier: GPL-2.0
/* The systems that tracefs files the kernel's tracepoints under. */
#include "os/tracefs.h"

#include <fcntl.h>
#include <linux/mount.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"

#define LIST "available_events"

/* A mount that is attached nowhere, so that nobody sees it and it goes with its last file. */
static int open_unmounted(void)
{
	const int context = syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
	int root = -1, list = -1;

	if (context < 0)
		return -1;
	if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	if (root >= 0) {
		list = openat(root, LIST, O_RDONLY | O_CLOEXEC);
		close(root);
	}
	close(context);
	return list;
}

void trace_events_read(struct trace_events *events)
{
	FILE *file = fopen("/sys/kernel/tracing/" LIST, "re") ?: fdopen(open_unmounted(), "r");
	char line[256];

	events->read = true;
	while (file && fgets(line, sizeof(line), file)) {
		char *system, *colon = strchr(line, ':');

		/* These are made of other tracepoints. */
		if (!colon || !strncmp(line, "syscalls:", strlen("syscalls:")))
			continue;
		system = xstrndup(line, strcspn(line, "\n"));
		system[colon - line] = '\0';
		array_push(&events->list,
			   (struct trace_event){ system, system + (colon - line) + 1 });
	}
	if (file)
		fclose(file);
}

const char *trace_events_system(struct trace_events *events, const char *name)
{
	if (!events->read)
		trace_events_read(events);
	for (size_t i = 0; i < events->list.count; i++)
		if (!strcmp(events->list.items[i].name, name))
			return events->list.items[i].system;
	return NULL;
}

void trace_events_free(struct trace_events *events)
{
	for (size_t i = 0; i < events->list.count; i++)
		free(events->list.items[i].system);
	array_free(&events->list);
}
