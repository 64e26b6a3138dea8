// SPDX-License-Identifier: GPL-2.0
/* Finds the processes that consume ktrail's output, through pipes, terminals and sockets. */
#include "capture/output_consumers.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/major.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "os/procfs.h"
#include "os/sockets.h"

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
	const struct proc_stat *holder;
	int fd;
};

/* Which ends of a consumer are followed. */
enum {
	FOUND = 1 << 0,
	TO_STDOUT = 1 << 1,
	TO_SOCKETS = 1 << 2,
	TO_TERMINALS = 1 << 3,
};

/*
 * A terminal's owner passes the text to other terminals, to a display server or to a client such
 * as ssh. The peers of Unix sockets talk to everyone, so the search ends with them.
 */
enum role {
	ROLE_LAST = FOUND,
	ROLE_RELAY = FOUND | TO_STDOUT | TO_SOCKETS,
	ROLE_CLIENT = FOUND | TO_STDOUT | TO_TERMINALS,
	ROLE_TERMINAL = ROLE_RELAY | ROLE_CLIENT,
};

struct search {
	process_array processes;
	ARRAY(enum role) roles; /* by process */
	ARRAY(struct end) ends;
	ARRAY(const struct proc_stat *) queue;
	tcp_table tcp;
	bool tcp_listed;
	bool lost_track;
	process_array *consumers;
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

static struct end identify(const struct proc_stat *holder, int fd, int folder, const char *name)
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
	struct proc_stat self = { .pid = getpid() };
	unsigned int terminal;
	struct end end;

	if (isatty(fd) && !ioctl(fd, TIOCGDEV, &terminal))
		self.terminal = terminal;
	end = identify(&self, fd, fd, "");
	end.holder = NULL;
	return end;
}

bool output_consumers_possible(int fd)
{
	return fd >= 0 && own_end(fd).kind != END_NONE;
}

static void list_ends(struct search *search, const struct proc_stat *holder)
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

/* The mode of a descriptor's link says how it was opened. */
static bool is_open_for(const struct end *end, mode_t access)
{
	struct stat link;
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/fd/%d", end->holder->pid, end->fd);
	return !lstat(path, &link) && link.st_mode & access;
}

static enum role *role_of(const struct search *search, const struct proc_stat *process)
{
	return &search->roles.items[process - search->processes.items];
}

static void add_consumer(struct search *search, const struct proc_stat *process, enum role role)
{
	enum role *known = role_of(search, process);

	if ((*known & role) == role || (role == ROLE_LAST && process->pid == 1))
		return;
	if (!*known)
		array_push(search->consumers, *process);
	*known |= role;
	if (role != ROLE_LAST)
		array_push(&search->queue, process);
}

/* Returns whether anyone holds that end. */
static bool add_holders(struct search *search, struct end far, enum role role)
{
	bool held = false;

	for (size_t i = 0; i < search->ends.count; i++) {
		const struct end *end = &search->ends.items[i];

		if (end->kind != far.kind || end->id != far.id || end->device != far.device ||
		    (end->kind == END_PIPE && !is_open_for(end, S_IRUSR)))
			continue;
		add_consumer(search, end->holder, role);
		held = true;
	}
	return held;
}

static bool add_peer(struct search *search, uint64_t inode, enum role role)
{
	return add_holders(search, (struct end){ .kind = END_SOCKET, .id = inode }, role);
}

/* The table is read late, since it can be long. */
static const struct tcp_socket *connection_of(struct search *search, const struct end *end)
{
	const struct tcp_socket *socket;

	if (end->kind != END_SOCKET)
		return NULL;
	if (!search->tcp_listed)
		tcp_list(&search->tcp);
	search->tcp_listed = true;
	socket = tcp_find(&search->tcp, end->id);
	return socket && !socket->listening ? socket : NULL;
}

static void follow_connection(struct search *search, const struct tcp_socket *socket)
{
	const struct tcp_socket *peer = tcp_peer(&search->tcp, socket);

	if (peer)
		add_peer(search, peer->inode, ROLE_CLIENT);
}

/* Adds whoever receives what is written to an end that is known to carry the output. */
static void follow(struct search *search, struct end end)
{
	const struct tcp_socket *connection = connection_of(search, &end);

	if (connection) {
		follow_connection(search, connection);
	} else if (end.kind == END_SOCKET) {
		search->lost_track |= !add_peer(search, unix_peer(end.id), ROLE_RELAY);
	} else if (end.kind == END_PIPE) {
		search->lost_track |= !add_holders(search, end, ROLE_RELAY);
	} else if (end.kind == END_PTY_SLAVE) {
		end.kind = END_PTY_MASTER;
		search->lost_track |= !add_holders(search, end, ROLE_TERMINAL);
	}
}

/*
 * Of several TCP connections, only accepted ones count: those that sshd opens itself are forwarded
 * ports, which lead to the very servers that people trace.
 */
static void follow_sockets(struct search *search, const struct proc_stat *process)
{
	const struct tcp_socket *first = NULL;
	bool several = false;

	for (size_t i = 0; i < search->ends.count; i++) {
		const struct end *end = &search->ends.items[i];
		const struct tcp_socket *connection;

		if (end->holder != process || end->kind != END_SOCKET)
			continue;
		connection = connection_of(search, end);
		if (!connection) {
			add_peer(search, unix_peer(end->id), ROLE_LAST);
			continue;
		}
		if (tcp_accepted(&search->tcp, connection))
			follow_connection(search, connection);
		first = first ?: connection;
		several |= connection != first;
	}
	if (first && !several)
		follow_connection(search, first);
}

static void follow_process(struct search *search, const struct proc_stat *process)
{
	enum role role = *role_of(search, process);

	for (size_t i = 0; i < search->ends.count; i++) {
		const struct end *end = &search->ends.items[i];

		if (end->holder == process && ((role & TO_STDOUT && end->fd == STDOUT_FILENO) ||
					       (role & TO_TERMINALS && end->kind == END_PTY_SLAVE)))
			follow(search, *end);
	}
	if (role & TO_SOCKETS && process->pid != 1)
		follow_sockets(search, process);
}

bool output_consumers_find(const int *fds, size_t count, pid_t spared, process_array *consumers)
{
	struct search search = { .consumers = consumers };
	pid_t self = getpid();

	proc_list(&search.processes);
	for (size_t i = 0; i < search.processes.count; i++) {
		const struct proc_stat *process = &search.processes.items[i];

		array_push(&search.roles, 0);
		if (process->pid != self &&
		    !(spared && proc_descends(&search.processes, process, spared)))
			list_ends(&search, process);
	}
	for (size_t i = 0; i < count; i++)
		follow(&search, own_end(fds[i]));
	for (size_t i = 0; i < search.queue.count; i++)
		follow_process(&search, search.queue.items[i]);
	array_free(&search.processes);
	array_free(&search.roles);
	array_free(&search.ends);
	array_free(&search.queue);
	array_free(&search.tcp);
	return !search.lost_track;
}
