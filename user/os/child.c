// SPDX-License-Identifier: GPL-2.0
/* Runs the command after "--": delays its exec until the hooks are in, and ends it with ktrail. */
#include "os/child.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/message.h"
#include "base/units.h"
#include "os/process.h"
#include "os/signals.h"

#define GRACE_NS NS_PER_S
#define KILL_AFTER_NS (2 * NS_PER_S)

/* Unlike an id, a pidfd cannot come to mean another process. */
typedef ARRAY(int) pidfd_array;

static int open_pidfd(pid_t pid)
{
	return syscall(SYS_pidfd_open, pid, 0);
}

static _Noreturn void run_child(char **argv, int line, bool divert_stdout)
{
	int error;
	char go;

	signals_restore();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	/* A rule for everyone sees the exec, which is the command's doing and not ktrail's. */
	prctl(PR_SET_NAME, basename(argv[0]));
	if (divert_stdout)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	if (TEMP_FAILURE_RETRY(read(line, &go, 1)) == 1) {
		execvp(argv[0], argv);
		error = errno;
		send(line, &error, sizeof(error), MSG_NOSIGNAL);
	}
	_exit(CHILD_NOT_FOUND);
}

int child_fork(struct child *child, char **argv, bool divert_stdout)
{
	int ends[2];
	pid_t pid;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return msg_errno("cannot start '%s'", argv[0]);
	pid = fork();
	if (!pid) {
		close(ends[0]);
		run_child(argv, ends[1], divert_stdout);
	}
	close(ends[1]);
	if (pid < 0) {
		close(ends[0]);
		return msg_errno("cannot start '%s'", argv[0]);
	}
	*child = (struct child){
		.argv = argv, .pid = pid, .pidfd = open_pidfd(pid), .line = ends[0]
	};
	return 0;
}

static bool reap(struct child *child, int flags)
{
	int status;

	if (!child->exited && TEMP_FAILURE_RETRY(waitpid(child->pid, &status, flags)) > 0) {
		child->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
		child->exited = true;
	}
	return child->exited;
}

static void hang_up(struct child *child)
{
	close(child->line);
	child->line = -1;
}

int child_release(struct child *child)
{
	const char *name = child->argv[0];
	int error = 0;

	if (send(child->line, "", 1, MSG_NOSIGNAL) == 1)
		TEMP_FAILURE_RETRY(recv(child->line, &error, sizeof(error), MSG_WAITALL));
	hang_up(child);
	if (!error)
		return 0;
	reap(child, 0);
	if (error == ENOENT && !strchr(name, '/')) {
		msg_error("cannot run '%s': command not found", name);
		msg_hint("check the name, or give its path: sudo has a PATH of its own");
		return CHILD_NOT_FOUND;
	}
	msg_error("cannot run '%s': %s", name, strerror(error));
	if (error == ENOENT && !access(name, F_OK))
		msg_hint("the file is there, so its interpreter is missing");
	else if (error == EACCES)
		msg_hint("it must be an executable file, on a file system without noexec");
	return error == ENOENT ? CHILD_NOT_FOUND : CHILD_NOT_RUNNABLE;
}

bool child_exited(struct child *child)
{
	return child->pid && reap(child, WNOHANG);
}

static void find_descendants(pid_t root, pidfd_array *family)
{
	process_array processes = { 0 };

	proc_list(&processes);
	for (size_t i = 0; i < processes.count; i++) {
		const struct proc_stat *process = &processes.items[i];
		int pidfd;

		if (process->pid == root || !proc_descends(&processes, process, root))
			continue;
		pidfd = open_pidfd(process->pid);
		if (pidfd >= 0)
			array_push(family, pidfd);
	}
	array_free(&processes);
}

static bool await_exit(int pidfd, uint64_t deadline)
{
	struct pollfd waiting = { .fd = pidfd, .events = POLLIN };
	uint64_t now;

	while ((now = monotonic_ns()) < deadline)
		if (poll(&waiting, 1, (deadline - now) / NS_PER_MS + 1) > 0)
			return true;
	return poll(&waiting, 1, 0) > 0;
}

static void signal_family(struct child *child, pidfd_array *family, int number)
{
	if (!child_exited(child)) {
		find_descendants(child->pid, family);
		kill(child->pid, number);
	}
	for (size_t i = 0; i < family->count; i++)
		syscall(SYS_pidfd_send_signal, family->items[i], number, NULL, 0);
}

static void end_family(struct child *child)
{
	pidfd_array family = { 0 };
	uint64_t deadline;

	signal_family(child, &family, SIGTERM);
	deadline = monotonic_ns() + KILL_AFTER_NS;
	await_exit(child->pidfd, deadline);
	for (size_t i = 0; i < family.count; i++)
		await_exit(family.items[i], deadline);
	signal_family(child, &family, SIGKILL);
	/* A task that is stuck in the kernel must not keep ktrail with it. */
	await_exit(child->pidfd, monotonic_ns() + KILL_AFTER_NS);
	if (!child_exited(child))
		child->status = 128 + SIGKILL;
	for (size_t i = 0; i < family.count; i++)
		close(family.items[i]);
	array_free(&family);
}

void child_finish(struct child *child, bool grace)
{
	if (!child->pid)
		return;
	if (child->line >= 0) {
		hang_up(child);
		reap(child, 0);
	}
	if (grace && !child->exited)
		await_exit(child->pidfd, monotonic_ns() + GRACE_NS);
	if (!child_exited(child)) {
		child->ended_by_us = true;
		end_family(child);
	}
	if (child->pidfd >= 0)
		close(child->pidfd);
	child->pidfd = -1;
}
