// SPDX-License-Identifier: GPL-2.0
/* Tiny programs for the lessons. Each task takes a name when its part begins, for --comm to find. */
#include "learn/workloads.h"

#include <netinet/in.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/message.h"
#include "os/process.h"

/* Fixed, so that the lesson can tell these faults from all others. */
#define READ_PAGE 0x200000000UL
#define WRITTEN_PAGE 0x200100000UL

static void take_name(const char *name)
{
	prctl(PR_SET_NAME, name);
}

static int await_child(pid_t child)
{
	int status;

	if (child < 0 || waitpid(child, &status, 0) < 0)
		return msg_errno("cannot run a child");
	return status ? msg_error("the child failed") : 0;
}

static volatile char *map_page(unsigned long address)
{
	void *page = mmap((void *)address, 1, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	if (page == MAP_FAILED)
		die("cannot map a page at %#lx: %m", address);
	return page;
}

static void stay_on_this_cpu(void)
{
	const int cpu = sched_getcpu();
	cpu_set_t only;

	CPU_ZERO(&only);
	CPU_SET(cpu, &only);
	sched_setaffinity(0, sizeof(only), &only);
}

static int run_fault(void)
{
	volatile char *only_read = map_page(READ_PAGE), *written = map_page(WRITTEN_PAGE);
	char fresh, after_child;
	pid_t child;

	stay_on_this_cpu();
	take_name("fault-parent");
	fresh = *only_read;
	*written = 1;
	/* A new page waits in a list of its CPU's, which counts as a user. This empties the list. */
	madvise((void *)only_read, 1, MADV_COLD);
	child = fork();
	if (!child) {
		take_name("fault-child");
		*written = 2;
		_exit(0);
	}
	if (await_child(child))
		return -1;
	after_child = *written;
	*written = 3;
	take_name("ktrail");
	printf("a new page holds %d\nthe parent wrote 1, the child 2; the parent reads %d\n", fresh,
	       after_child);
	return 0;
}

static int run_pipe(void)
{
	pid_t reader = getpid(), writer;
	char text[64];
	ssize_t length;
	int ends[2];

	if (pipe(ends))
		return msg_errno("cannot make a pipe");
	writer = fork();
	if (!writer) {
		struct proc_stat stat;

		while (proc_stat(reader, reader, &stat) &&
		       (stat.state != 'S' || strcmp(stat.comm, "pipe-reader")))
			usleep(1000);
		usleep(20000);
		take_name("pipe-writer");
		_exit(write(ends[1], "hello", 5) != 5);
	}
	close(ends[1]);
	take_name("pipe-reader");
	length = read(ends[0], text, sizeof(text));
	take_name("ktrail");
	if (await_child(writer))
		return -1;
	printf("the reader got '%.*s'\n", (int)length, text);
	return 0;
}

static int run_tcp(void)
{
	struct sockaddr_in address = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	int listener = socket(AF_INET, SOCK_STREAM, 0), client = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof(address);
	ssize_t length;
	char text[64];
	int server;

	if (listener < 0 || client < 0 || bind(listener, &address, size) || listen(listener, 1) ||
	    getsockname(listener, &address, &size))
		return msg_errno("cannot listen on 127.0.0.1");
	take_name("tcp-lesson");
	if (connect(client, &address, size))
		return msg_errno("cannot connect to 127.0.0.1");
	server = accept(listener, NULL, NULL);
	if (server < 0 || send(client, "hello", 5, 0) != 5)
		return msg_errno("cannot use the connection");
	length = recv(server, text, sizeof(text), 0);
	if (length < 0)
		return msg_errno("cannot receive");
	take_name("ktrail");
	printf("port %u received '%.*s'\n", ntohs(address.sin_port), (int)length, text);
	return 0;
}

const char *const workload_names[] = { "fault", "pipe", "tcp", NULL };

int workload_run(int index)
{
	static int (*const programs[])(void) = { run_fault, run_pipe, run_tcp };

	if (programs[index]())
		return -1;
	return fflush(stdout) ? msg_errno("cannot write to standard output") : 0;
}
