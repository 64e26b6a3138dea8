// SPDX-License-Identifier: GPL-2.0
/* Finds the processes that carry ktrail's output. */
#include "capture/carriers.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/major.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define CONTROLLING_TERMINAL makedev(TTYAUX_MAJOR, 0)
#define PTY_MULTIPLEXER makedev(TTYAUX_MAJOR, 2)

enum end_kind {
	END_NONE,
	END_PIPE,
	END_SOCKET,
	END_PTY_SLAVE,
	END_PTY_MASTER
};

/* One end of a pipe, socket or pty, and who holds it. */
struct end {
	enum end_kind kind;
	uint64_t id; /* the inode, or the pty's number */
	dev_t device; /* of a pipe */
	const struct process *holder;
	int fd;
};

/*
 * How much of a process's output is followed. A terminal's owner passes the text to other
 * terminals and to a display server; the peers of such sockets talk to everyone, so the search
 * ends with them.
 */
enum role {
	ROLE_NONE,
	ROLE_LAST,
	ROLE_RELAY,
	ROLE_TERMINAL,
	ROLE_SPARED
};

struct search {
	process_array processes;
	ARRAY(enum role) roles; /* by process */
	ARRAY(struct end) ends;
	ARRAY(const struct process *) queue;
	process_array *carriers;
};

static struct end terminal_end(dev_t device)
{
	if (major(device) != UNIX98_PTY_SLAVE_MAJOR)
		return (struct end){ 0 };
	return (struct end){ .kind = END_PTY_SLAVE, .id = minor(device) };
}

static struct end master_end(pid_t pid, int fd)
{
	char path[64];
	long number;

	snprintf(path, sizeof(path), "/proc/%d/fdinfo/%d", pid, fd);
	number = procfs_number(path, "tty-index:");
	return (struct end){ .kind = number < 0 ? END_NONE : END_PTY_MASTER, .id = number };
}

static struct end identify(const struct process *holder, int fd, int folder, const char *name)
{
	struct end end = { 0 };
	struct statx file;
	dev_t device;

	/* Without AT_STATX_DONT_SYNC, a file on a dead server would block the search. */
	if (statx(folder, name, AT_STATX_DONT_SYNC | AT_EMPTY_PATH, STATX_TYPE | STATX_INO, &file))
		return end;
	device = makedev(file.stx_rdev_major, file.stx_rdev_minor);
	if (S_ISFIFO(file.stx_mode))
		end = (struct end){ .kind = END_PIPE,
				    .id = file.stx_ino,
				    .device = makedev(file.stx_dev_major, file.stx_dev_minor) };
	else if (S_ISSOCK(file.stx_mode))
		end = (struct end){ .kind = END_SOCKET, .id = file.stx_ino };
	else if (S_ISCHR(file.stx_mode) && device == PTY_MULTIPLEXER)
		end = master_end(holder->pid, fd);
	else if (S_ISCHR(file.stx_mode))
		end = terminal_end(device == CONTROLLING_TERMINAL ? holder->terminal : device);
	end.holder = holder;
	end.fd = fd;
	return end;
}

static struct end own_end(int fd)
{
	struct process self = { .pid = getpid() };
	unsigned int terminal;
	struct end end;

	if (isatty(fd) && !ioctl(fd, TIOCGDEV, &terminal))
		self.terminal = terminal;
	end = identify(&self, fd, fd, "");
	end.holder = NULL;
	return end;
}

bool carriers_possible(int fd)
{
	return fd >= 0 && own_end(fd).kind != END_NONE;
}

static void list_ends(struct search *search, const struct process *holder)
{
	struct dirent *entry;
	char path[32];
	DIR *folder;

	snprintf(path, sizeof(path), "/proc/%d/fd", holder->pid);
	folder = opendir(path);
	if (!folder)
		return;
	while ((entry = readdir(folder))) {
		struct end end;

		if (entry->d_name[0] == '.')
			continue;
		end = identify(holder, atoi(entry->d_name), dirfd(folder), entry->d_name);
		if (end.kind != END_NONE)
			array_push(&search->ends, end);
	}
	closedir(folder);
}

/* The inode at the other end of a Unix socket, or 0. */
static uint32_t socket_peer(uint32_t inode)
{
	struct {
		struct nlmsghdr header;
		struct unix_diag_req body;
	} request = {
		{ sizeof(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0 },
		{ .sdiag_family = AF_UNIX,
		  .udiag_ino = inode,
		  .udiag_show = UDIAG_SHOW_PEER,
		  .udiag_cookie = { ~0U, ~0U } },
	};
	struct nlmsghdr answer[32];
	struct nlattr *peer = NULL;
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);

	if (fd < 0)
		return 0;
	if (send(fd, &request, sizeof(request), 0) == sizeof(request) &&
	    nlmsg_ok(answer, recv(fd, answer, sizeof(answer), MSG_DONTWAIT)) &&
	    answer->nlmsg_type == SOCK_DIAG_BY_FAMILY)
		peer = nlmsg_find_attr(answer, sizeof(struct unix_diag_msg), UNIX_DIAG_PEER);
	close(fd);
	return peer ? nla_get_u32(peer) : 0;
}

/* The mode of a descriptor's link says how it was opened. */
static bool is_open_for(const struct end *end, mode_t access)
{
	struct stat link;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", end->holder->pid, end->fd);
	return !lstat(path, &link) && link.st_mode & access;
}

static enum role *role_of(const struct search *search, const struct process *process)
{
	return &search->roles.items[process - search->processes.items];
}

static void add_carrier(struct search *search, const struct process *process, enum role role)
{
	enum role *known = role_of(search, process);

	if (*known >= role || (role == ROLE_LAST && process->pid == 1))
		return;
	if (*known == ROLE_NONE)
		array_push(search->carriers, *process);
	*known = role;
	if (role != ROLE_LAST)
		array_push(&search->queue, process);
}

/* Adds whoever receives what is written to an end. */
static void follow(struct search *search, struct end far, enum role role)
{
	if (far.kind == END_PTY_SLAVE) {
		far.kind = END_PTY_MASTER;
		role = ROLE_TERMINAL;
	} else if (far.kind == END_SOCKET) {
		far.id = socket_peer(far.id);
	} else if (far.kind != END_PIPE) {
		return;
	}
	for (size_t i = 0; i < search->ends.count; i++) {
		const struct end *end = &search->ends.items[i];

		if (end->kind == far.kind && end->id == far.id && end->device == far.device &&
		    (end->kind != END_PIPE || is_open_for(end, S_IRUSR)))
			add_carrier(search, end->holder, role);
	}
}

static void follow_process(struct search *search, const struct process *process)
{
	bool terminal = *role_of(search, process) == ROLE_TERMINAL;

	for (size_t i = 0; i < search->ends.count; i++) {
		const struct end *end = &search->ends.items[i];

		if (end->holder != process)
			continue;
		if (end->fd == STDOUT_FILENO || (terminal && end->kind == END_PTY_SLAVE))
			follow(search, *end, ROLE_RELAY);
		else if (end->kind == END_SOCKET && process->pid != 1)
			follow(search, *end, ROLE_LAST);
	}
}

void carriers_find(const int *fds, size_t count, pid_t spared, process_array *carriers)
{
	struct search search = { .carriers = carriers };
	pid_t self = getpid();

	procfs_list(&search.processes);
	for (size_t i = 0; i < search.processes.count; i++) {
		const struct process *process = &search.processes.items[i];
		bool spare = process->pid == self ||
			     (spared && procfs_descends(&search.processes, process, spared));

		array_push(&search.roles, spare ? ROLE_SPARED : ROLE_NONE);
		if (!spare)
			list_ends(&search, process);
	}
	for (size_t i = 0; i < count; i++)
		follow(&search, own_end(fds[i]), ROLE_RELAY);
	for (size_t i = 0; i < search.queue.count; i++)
		follow_process(&search, search.queue.items[i]);
	array_free(&search.processes);
	array_free(&search.roles);
	array_free(&search.ends);
	array_free(&search.queue);
}
