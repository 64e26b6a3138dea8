// SPDX-License-Identifier: GPL-2.0
/* The programs of the lessons on interrupts, deferred work and packets. */
#include <errno.h>
#include <linux/aio_abi.h>
#include <linux/membarrier.h>
#include <netinet/in.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "base/message.h"
#include "base/thread.h"
#include "learn/workloads.h"

/* An interrupt may land on another task, so the lesson gets several to choose from. */
#define TIMEOUTS 5
#define DELAY_MS 20

static void *spin(void *done)
{
	take_name("irq-spinner");
	while (!*(atomic_bool *)done)
		;
	return NULL;
}

/* A socket's timeout is counted in ticks, which that of nanosleep() or poll() is not. */
int workload_interrupt(void)
{
	const struct timeval timeout = { .tv_usec = DELAY_MS * 1000L };
	int ends[2], timeouts = 0;
	atomic_bool done = false;
	pthread_t spinner;
	char byte;

	if (socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) ||
	    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout)))
		return msg_errno("cannot make a socket with a timeout");
	stay_on_this_cpu();
	if (thread_start(&spinner, spin, &done))
		return -1;
	take_name("irq-sleeper");
	for (int i = 0; i < TIMEOUTS; i++)
		timeouts += recv(ends[0], &byte, 1, 0) < 0 && errno == EAGAIN;
	take_name("ktrail");
	done = true;
	pthread_join(spinner, NULL);
	printf("%d waits of %d ms timed out\n", timeouts, DELAY_MS);
	return 0;
}

static int use_timer(void)
{
	const struct itimerspec delay = { .it_value.tv_nsec = DELAY_MS * 1000000L };
	int timer = timerfd_create(CLOCK_MONOTONIC, 0);
	uint64_t expiries;

	if (timer < 0 || timerfd_settime(timer, 0, &delay, NULL) ||
	    read(timer, &expiries, sizeof(expiries)) < 0)
		return msg_errno("cannot use a timer");
	puts("the timer has expired");
	return 0;
}

static int use_workqueue(void)
{
	int file = memfd_create("deferred", 0);
	struct iocb request = { .aio_lio_opcode = IOCB_CMD_FSYNC, .aio_fildes = file };
	struct iocb *requests = &request;
	aio_context_t context = 0;
	struct io_event event;

	if (file < 0 || syscall(SYS_io_setup, 1, &context) ||
	    syscall(SYS_io_submit, context, 1L, &requests) != 1 ||
	    syscall(SYS_io_getevents, context, 1L, 1L, &event, NULL) != 1)
		return msg_errno("cannot use asynchronous I/O");
	printf("the fsync has returned %lld\n", (long long)event.res);
	return 0;
}

/* In newer kernels close() does its work at once, but dup3() defers it in all. */
static int use_task_work_and_rcu(void)
{
	int victim = socket(AF_UNIX, SOCK_DGRAM, 0);

	if (victim < 0 || dup3(STDOUT_FILENO, victim, 0) < 0)
		return msg_errno("cannot replace a socket");
	/* This waits for a grace period, except on a machine with one CPU or with nohz_full. */
	syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
	usleep(5 * DELAY_MS * 1000);
	puts("the socket is closed");
	return 0;
}

int workload_deferred(void)
{
	stay_on_this_cpu();
	return use_timer() ?: use_workqueue() ?: use_task_work_and_rcu();
}

/* A busy kernel leaves a packet to a thread, and then it arrives after its sender has gone on. */
static void await_input(int fd)
{
	poll(&(struct pollfd){ fd, POLLIN }, 1, -1);
}

int workload_tcp(void)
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
	await_input(listener);
	server = accept(listener, NULL, NULL);
	if (server < 0 || send(client, "hello", 5, 0) != 5)
		return msg_errno("cannot use the connection");
	await_input(server);
	length = recv(server, text, sizeof(text), 0);
	if (length < 0)
		return msg_errno("cannot receive");
	take_name("ktrail");
	printf("port %u received '%.*s'\n", ntohs(address.sin_port), (int)length, text);
	return 0;
}
