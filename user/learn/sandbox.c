// SPDX-License-Identifier: GPL-2.0
/* Runs a lesson's commands in an empty folder in memory, in a mount namespace of their own. */
#include "learn/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/message.h"
#include "base/units.h"
#include "os/child.h"
#include "os/process.h"
#include "os/procfs.h"
#include "os/signals.h"

#define FOLDER "work"
#define PROGRAMS "bin"
#define SYSTEM_PATH "/usr/sbin:/usr/bin:/sbin:/bin"
#define POLL_MS 50
/* `ktrail record` takes up to 4 s to end a command that ignores SIGTERM. */
#define PATIENCE_NS (5 * NS_PER_S)

static int furnish(const struct sandbox *sandbox)
{
	int top = open(sandbox->top, O_PATH | O_DIRECTORY | O_CLOEXEC);
	char *program = xasprintf("/proc/%d/exe", getpid());
	char *path = realpath("/proc/self/exe", NULL);
	int status = 0;

	if (top < 0 || mkdirat(top, FOLDER, 0755) || mkdirat(top, PROGRAMS, 0755) ||
	    symlinkat(path ?: program, top, PROGRAMS "/ktrail"))
		status = msg_errno("cannot make the lesson's folder in %s", sandbox->top);
	if (top >= 0)
		close(top);
	free(program);
	free(path);
	return status;
}

static void list_children(process_array *children)
{
	size_t count = 0;

	if (waitid(P_ALL, 0, &(siginfo_t){ 0 }, WEXITED | WNOHANG | WNOWAIT))
		return;
	proc_list(children);
	for (size_t i = 0; i < children->count; i++)
		if (children->items[i].parent == getpid())
			children->items[count++] = children->items[i];
	children->count = count;
}

static void adopt_orphans(struct sandbox *sandbox)
{
	process_array children = { 0 };

	list_children(&children);
	for (size_t i = 0; i < children.count; i++)
		map_set(&sandbox->inherited, children.items[i].pid, 1);
	array_free(&children);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

int sandbox_open(struct sandbox *sandbox)
{
	const char *base = secure_getenv("TMPDIR");
	char *top;

	*sandbox = (struct sandbox){ 0 };
	/* In a chroot whose root is no mount point, the second fails. */
	if (unshare(CLONE_NEWNS) || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL))
		return msg_errno("cannot give the lesson a mount namespace of its own");
	top = xasprintf("%s/ktrail-XXXXXX", base && *base == '/' ? base : "/tmp");
	if (!mkdtemp(top)) {
		msg_errno("cannot make %s", top);
		msg_hint("TMPDIR names the folder to make it in");
		free(top);
		return -1;
	}
	sandbox->top = top;
	if (mount("ktrail", top, "tmpfs", MS_NOSUID, "mode=0755"))
		return msg_errno("cannot mount a tmpfs on %s", top);
	sandbox->mounted = true;
	adopt_orphans(sandbox);
	return furnish(sandbox);
}

/* An orphan becomes ktrail's child, and keeps its id until it is reaped. */
static bool end_children(const struct sandbox *sandbox)
{
	process_array children = { 0 };
	bool found = false;

	list_children(&children);
	for (size_t i = 0; i < children.count; i++) {
		pid_t pid = children.items[i].pid;

		if (map_get(&sandbox->inherited, pid))
			continue;
		kill(pid, SIGKILL);
		waitpid(pid, NULL, WNOHANG);
		found = true;
	}
	array_free(&children);
	return found;
}

void sandbox_close(struct sandbox *sandbox)
{
	uint64_t deadline = monotonic_ns() + PATIENCE_NS;

	while (sandbox->mounted && end_children(sandbox) && monotonic_ns() < deadline)
		poll(NULL, 0, 1);
	if (sandbox->mounted)
		umount2(sandbox->top, MNT_DETACH);
	if (sandbox->top && rmdir(sandbox->top))
		msg_warning("cannot remove %s: %s", sandbox->top, strerror(errno));
	free(sandbox->top);
	map_free(&sandbox->inherited);
	buffer_free(&sandbox->out);
	buffer_free(&sandbox->errors);
	*sandbox = (struct sandbox){ 0 };
}

static bool redirect(int fd, const char *path, int flags)
{
	int file = open(path, flags, 0600);

	return file == fd || (file >= 0 && dup2(file, fd) == fd && !close(file));
}

/* In a session of its own, the command gets Ctrl-C only through ktrail. */
static _Noreturn void run_child(const struct sandbox *sandbox, char *const *argv)
{
	const int fresh = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;

	signals_restore();
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	setenv("PATH",
	       xasprintf("%s/" PROGRAMS ":%s:" SYSTEM_PATH, sandbox->top, getenv("PATH") ?: "/bin"),
	       1);
	if (!chdir(sandbox->top) && redirect(STDIN_FILENO, "/dev/null", O_RDONLY) &&
	    redirect(STDOUT_FILENO, "out", fresh) && redirect(STDERR_FILENO, "errors", fresh) &&
	    !chdir(FOLDER))
		execvp(argv[0], argv);
	msg_errno("cannot run '%s'", argv[0]);
	_exit(CHILD_NOT_FOUND);
}

static int await(pid_t pid, bool interruptible)
{
	struct pollfd ended = { syscall(SYS_pidfd_open, pid, 0), POLLIN };
	uint64_t deadline = 0;
	int status = 0;

	while (!TEMP_FAILURE_RETRY(waitpid(pid, &status, WNOHANG))) {
		if (!deadline && signals_caught()) {
			deadline = monotonic_ns() + PATIENCE_NS;
			if (interruptible)
				kill(-pid, SIGTERM);
		} else if (deadline && monotonic_ns() > deadline) {
			kill(-pid, SIGKILL);
		}
		poll(&ended, 1, POLL_MS);
	}
	if (ended.fd >= 0)
		close(ended.fd);
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void sandbox_read(const struct sandbox *sandbox, const char *name, struct buffer *content)
{
	char *path = xasprintf("%s/%s", sandbox->top, name);

	content->length = 0;
	procfs_read_whole(path, content);
	free(path);
}

int sandbox_run(struct sandbox *sandbox, char *const *argv)
{
	bool interruptible = !signals_caught();
	pid_t pid = fork();
	int status;

	if (pid < 0)
		return msg_errno("cannot start '%s'", argv[0]);
	if (!pid)
		run_child(sandbox, argv);
	status = await(pid, interruptible);
	sandbox_read(sandbox, "out", &sandbox->out);
	sandbox_read(sandbox, "errors", &sandbox->errors);
	return status;
}
