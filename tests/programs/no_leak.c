// SPDX-License-Identifier: GPL-2.0
/* no_leak WORKLOAD TIMES: makes the kernel allocate much, and gives it all back or leaves it cached. */
#include <err.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static char data[8192];

static long check(long result)
{
	if (result < 0)
		err(1, "a call failed");
	return result;
}

static void transfer(int from, int to)
{
	check(write(from, data, sizeof(data)));
	check(recv(to, data, sizeof(data), MSG_WAITALL));
}

static void watch_pipe(long times)
{
	int epoll = check(epoll_create1(0)), ends[2];

	check(pipe(ends));
	while (times--) {
		check(epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){ EPOLLIN }));
		check(epoll_ctl(epoll, EPOLL_CTL_DEL, ends[0], NULL));
	}
}

static void map_memory(long times)
{
	while (times--) {
		char *memory = mmap(NULL, 65536, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		*memory = 1;
		check(munmap(memory, 65536));
	}
}

static void fork_children(long times)
{
	while (times--) {
		if (!check(fork()))
			_exit(0);
		wait(NULL);
	}
}

static void use_tcp(long times)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int server = check(socket(AF_INET, SOCK_STREAM, 0));
	int client = check(socket(AF_INET, SOCK_STREAM, 0));
	socklen_t size = sizeof(address);

	check(bind(server, (void *)&address, size));
	check(listen(server, 1));
	check(getsockname(server, (void *)&address, &size));
	check(connect(client, (void *)&address, size));
	server = check(accept(server, NULL, NULL));
	while (times--)
		transfer(client, server);
}

static void use_socket_pairs(long times)
{
	int ends[2];

	while (times--) {
		check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
		transfer(ends[0], ends[1]);
		close(ends[0]);
		close(ends[1]);
	}
}

/* They stay in the current folder, with their pages, inodes and dentries in the caches. */
static void write_files(long times)
{
	char name[32];

	while (times--) {
		int fd;

		snprintf(name, sizeof(name), "file-%ld", times);
		fd = check(creat(name, 0600));
		check(write(fd, data, sizeof(data)));
		close(fd);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(long times);
	} workloads[] = { { "epoll", watch_pipe },	{ "mmap", map_memory },
			  { "fork", fork_children },	{ "tcp", use_tcp },
			  { "unix", use_socket_pairs }, { "files", write_files } };

	for (size_t i = 0; argc == 3 && i < sizeof(workloads) / sizeof(*workloads); i++) {
		if (!strcmp(argv[1], workloads[i].name)) {
			workloads[i].run(strtol(argv[2], NULL, 10));
			return 0;
		}
	}
	errx(1, "usage: no_leak epoll|mmap|fork|tcp|unix|files TIMES");
}
