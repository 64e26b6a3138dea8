// SPDX-License-Identifier: GPL-2.0
/* Copies a sleeping thread's syscall and stacks from /proc, without disturbing the thread. */
#include "capture/profile/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/map.h"

uint64_t snapshot_progress(uint32_t pid, uint32_t tid)
{
	char text[8192], *counts = text;

	if (!proc_read(pid, tid, "schedstat", text, sizeof(text)) || !strcmp(text, "0 0 0"))
		counts = proc_read(pid, tid, "status", text, sizeof(text)) ?
				 strstr(text, "\nvoluntary_ctxt") :
				 NULL;
	return counts ? hash_string(0, counts) : 0;
}

static char *read_kernel_stack(uint32_t pid, uint32_t tid)
{
	char text[8192], wchan[256];

	if (!proc_read(pid, tid, "stack", text, sizeof(text))) {
		if (!proc_read(pid, tid, "wchan", wchan, sizeof(wchan)) || !strcmp(wchan, "0"))
			return NULL;
		snprintf(text, sizeof(text), "[<0>] %s+0x0", wchan);
	}
	return xstrdup(text);
}

/* The file holds "running", "-1 SP IP", or the syscall's number, six arguments, SP and IP. */
static bool read_registers(uint32_t pid, uint32_t tid, struct snapshot *snapshot)
{
	struct registers *registers = &snapshot->registers;
	char text[256], *rest;

	errno = 0;
	if (!proc_read(pid, tid, "syscall", text, sizeof(text))) {
		snapshot->refused = errno == EACCES || errno == EPERM;
		return false;
	}
	if (!strcmp(text, "running")) {
		snapshot->stat.state = 'R';
		return false;
	}
	snapshot->syscall = strtol(text, &rest, 10);
	for (int i = 0; snapshot->syscall >= 0 && i < SYSCALL_ARGUMENTS; i++)
		registers_set(registers, arch_syscall_registers[i], strtoull(rest, &rest, 16));
	registers_set(registers, REG_SP, strtoull(rest, &rest, 16));
	registers_set(registers, REG_IP, strtoull(rest, &rest, 16));
	return registers->value[REG_IP];
}

static size_t read_memory(uint32_t tid, uint64_t address, void *bytes, size_t size)
{
	char path[32];
	ssize_t length;
	int fd;

	snprintf(path, sizeof(path), "/proc/%u/mem", tid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	length = pread(fd, bytes, size, address);
	close(fd);
	return MAX(length, 0);
}

bool snapshot_take(const struct stack_options *options, uint32_t pid, uint32_t tid,
		   struct snapshot *snapshot)
{
	uint64_t progress = snapshot_progress(pid, tid);

	*snapshot = (struct snapshot){ .syscall = -1 };
	if (!proc_stat(pid, tid, &snapshot->stat))
		return false;
	if (strchr("RZX", snapshot->stat.state))
		return true;
	if (options->stacks != STACKS_USER)
		snapshot->kernel = read_kernel_stack(pid, tid);
	if (!snapshot->stat.kernel_thread && read_registers(pid, tid, snapshot) &&
	    options->stacks != STACKS_KERNEL) {
		snapshot->user = xmalloc(options->size);
		snapshot->user_size = read_memory(tid, snapshot->registers.value[REG_SP],
						  snapshot->user, options->size);
	}
	if (snapshot->stat.state == 'R' || snapshot_progress(pid, tid) != progress) {
		snapshot->stat.state = 'R';
		snapshot->syscall = -1;
		snapshot_release(snapshot);
	}
	return true;
}

void snapshot_release(struct snapshot *snapshot)
{
	free(snapshot->kernel);
	free(snapshot->user);
	snapshot->user = snapshot->kernel = NULL;
}

uint32_t snapshot_stack(const struct snapshot *snapshot, struct kernel_names *kernel,
			struct symbols *symbols, uint32_t pid, uint64_t time)
{
	uint32_t stack = snapshot->kernel ? kernel_stack_from_text(kernel, snapshot->kernel) : 0;
	struct user_stack user = { .registers = &snapshot->registers,
				   .bytes = snapshot->user,
				   .size = snapshot->user_size };

	return snapshot->user ? symbols_stack(symbols, pid, time, stack, &user, 1) : stack;
}
