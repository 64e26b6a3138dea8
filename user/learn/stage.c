// SPDX-License-Identifier: GPL-2.0
/* Where a lesson's commands run. */
#include "learn/stage.h"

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

static int furnish(const struct stage *stage)
{
	int top = open(stage->top, O_PATH | O_DIRECTORY | O_CLOEXEC);
	char *program = xasprintf("/proc/%d/exe", getpid());
	char *path = realpath("/proc/self/exe", NULL);
	int status = 0;

	if (top < 0 || mkdirat(top, FOLDER, 0755) || mkdirat(top, PROGRAMS, 0755) ||
	    symlinkat(path ?: program, top, PROGRAMS "/ktrail"))
		status = msg_errno("cannot make the lesson's folder in %s", stage->top);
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

static void adopt_orphans(struct stage *stage)
{
	process_array children = { 0 };

	list_children(&children);
	for (size_t i = 0; i < children.count; i++)
		map_set(&stage->inherited, children.items[i].pid, 1);
	array_free(&children);
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

int stage_open(struct stage *stage)
{
	const char *base = secure_getenv("TMPDIR");
	char *top;

	*stage = (struct stage){ 0 };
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
	stage->top = top;
	if (mount("ktrail", top, "tmpfs", MS_NOSUID, "mode=0755"))
		return msg_errno("cannot mount a tmpfs on %s", top);
	stage->mounted = true;
	adopt_orphans(stage);
	return furnish(stage);
}

/* An orphan becomes ktrail's child, and keeps its id until it is reaped. */
static bool end_children(const struct stage *stage)
{
	process_array children = { 0 };
	bool found = false;

	list_children(&children);
	for (size_t i = 0; i < children.count; i++) {
		pid_t pid = children.items[i].pid;

		if (map_get(&stage->inherited, pid))
			continue;
		kill(pid, SIGKILL);
		waitpid(pid, NULL, WNOHANG);
		found = true;
	}
	array_free(&children);
	return found;
}

void stage_close(struct stage *stage)
{
	uint64_t deadline = monotonic_ns() + PATIENCE_NS;

	while (stage->mounted && end_children(stage) && monotonic_ns() < deadline)
		poll(NULL, 0, 1);
	if (stage->mounted)
		umount2(stage->top, MNT_DETACH);
	if (stage->top && rmdir(stage->top))
		msg_warning("cannot remove %s: %s", stage->top, strerror(errno));
	free(stage->top);
	map_free(&stage->inherited);
	buffer_free(&stage->out);
	buffer_free(&stage->errors);
	*stage = (struct stage){ 0 };
}

static bool redirect(int fd, const char *path, int flags)
{
	int file = open(path, flags, 0600);

	return file == fd || (file >= 0 && dup2(file, fd) == fd && !close(file));
}

/* In a session of its own, the command gets Ctrl-C only through ktrail. */
static _Noreturn void run_child(const struct stage *stage, char *const *argv)
{
	const int fresh = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;

	signals_restore();
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	setenv("PATH",
	       xasprintf("%s/" PROGRAMS ":%s:" SYSTEM_PATH, stage->top, getenv("PATH") ?: "/bin"),
	       1);
	if (!chdir(stage->top) && redirect(STDIN_FILENO, "/dev/null", O_RDONLY) &&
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

void stage_read(const struct stage *stage, const char *name, struct buffer *content)
{
	char *path = xasprintf("%s/%s", stage->top, name);

	content->length = 0;
	procfs_read_whole(path, content);
	free(path);
}

int stage_run(struct stage *stage, char *const *argv)
{
	bool interruptible = !signals_caught();
	pid_t pid = fork();
	int status;

	if (pid < 0)
		return msg_errno("cannot start '%s'", argv[0]);
	if (!pid)
		run_child(stage, argv);
	status = await(pid, interruptible);
	stage_read(stage, "out", &stage->out);
	stage_read(stage, "errors", &stage->errors);
	return status;
}
