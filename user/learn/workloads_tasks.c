// SPDX-License-Identifier: GPL-2.0
/* The programs of the lessons in which tasks take turns and wait for each other. */
#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/message.h"
#include "base/thread.h"
#include "learn/workloads.h"

/* Other tasks may come in between, so the lesson gets several switches to choose from. */
#define TURNS 8
#define LONGEST_SPIN_S 60

int workload_pipe(void)
{
	pid_t reader = getpid(), writer;
	char text[64];
	ssize_t length;
	int ends[2];

	if (pipe(ends))
		return msg_errno("cannot make a pipe");
	writer = fork();
	if (!writer) {
		await_sleep(reader, reader, "pipe-reader");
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

/* Each sleeps until the other has passed it a byte. */
static bool take_turns_asleep(int in, int out, bool begins)
{
	char byte = 0;

	for (int turn = begins; turn < 2 * TURNS + begins; turn++)
		if ((turn % 2 ? write(out, &byte, 1) : read(in, &byte, 1)) != 1)
			return false;
	return true;
}

/* Neither ever sleeps, so on one CPU the count goes on only if the kernel takes that away. */
static void take_turns_spinning(atomic_int *count, bool begins)
{
	alarm(LONGEST_SPIN_S);
	for (int turn = !begins; turn < 2 * TURNS; turn += 2) {
		while (*count != turn)
			;
		++*count;
	}
}

int workload_switch(void)
{
	atomic_int *count = mmap(NULL, sizeof(*count), PROT_READ | PROT_WRITE,
				 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	int there[2], back[2];
	pid_t child;
	bool passed;

	if (count == MAP_FAILED || pipe(there) || pipe(back))
		return msg_errno("cannot connect two processes");
	stay_on_this_cpu();
	/* Under this policy a task that is woken does not pre-empt its waker. */
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	child = fork();
	if (child < 0)
		return await_child(child);
	close(child ? back[1] : there[1]);
	take_name(child ? "ping" : "pong");
	passed = take_turns_asleep(child ? back[0] : there[0], child ? there[1] : back[1], child);
	take_name(child ? "spin-a" : "spin-b");
	if (passed)
		take_turns_spinning(count, child);
	take_name("ktrail");
	if (!child)
		_exit(!passed);
	if (await_child(child))
		return -1;
	printf("%d turns by sleeping, and %d by being pre-empted\n", 2 * TURNS, *count);
	return 0;
}

static void *run_second_thread(void *id)
{
	take_name("thread-second");
	*(pid_t *)id = gettid();
	await_sleep(getpid(), getpid(), "thread-first");
	return NULL;
}

int workload_thread(void)
{
	pthread_t thread;
	pid_t second = 0;

	stay_on_this_cpu();
	take_name("thread-first");
	if (thread_start(&thread, run_second_thread, &second))
		return -1;
	pthread_join(thread, NULL);
	take_name("ktrail");
	/* The thread is still on its way out. If it were the last, it would end the process. */
	while (!tgkill(getpid(), second, 0))
		usleep(1000);
	printf("process %d had the threads %d and %d\n", getpid(), gettid(), second);
	return 0;
}

struct contest {
	pthread_mutex_t mutex;
	atomic_bool held;
};

static void *run_holder(void *context)
{
	struct contest *contest = context;

	take_name("lock-holder");
	pthread_mutex_lock(&contest->mutex);
	contest->held = true;
	await_sleep(getpid(), getpid(), "lock-waiter");
	pthread_mutex_unlock(&contest->mutex);
	take_name("ktrail");
	return NULL;
}

int workload_futex(void)
{
	struct contest contest = { PTHREAD_MUTEX_INITIALIZER };
	pthread_t holder;
	int word = 0;

	stay_on_this_cpu();
	if (thread_start(&holder, run_holder, &contest))
		return -1;
	while (!contest.held)
		usleep(1000);
	take_name("lock-waiter");
	pthread_mutex_lock(&contest.mutex);
	pthread_mutex_unlock(&contest.mutex);
	take_name("lock-late");
	if (!syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 2, NULL) || errno != EAGAIN)
		return msg_errno("a futex did not refuse to wait");
	take_name("ktrail");
	pthread_join(holder, NULL);
	puts("both threads have had the lock");
	return 0;
}
