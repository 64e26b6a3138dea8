// SPDX-License-Identifier: GPL-2.0
/* Runs a loop of calls in a pinned process on each of several CPUs. */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "parallel.h"

/* Shared by the processes, at PARALLEL_BEGIN. */
struct group {
	volatile char begin, end;
	unsigned int cpus;
	atomic_uint ready, started, finished;
	atomic_bool serial; /* one loop ended before another began */
	unsigned long start_ns, end_ns;
	pthread_barrier_t done;
};

static struct group *new_group(unsigned int cpus)
{
	struct group *group = mmap((void *)PARALLEL_BEGIN, sizeof(*group), PROT_READ | PROT_WRITE,
				   MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
	pthread_barrierattr_t shared;

	if (group == MAP_FAILED)
		err(1, "shared memory");
	group->cpus = cpus;
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&group->done, &shared, cpus);
	return group;
}

/* With real-time priority, so that no other task runs there meanwhile. */
static void take_cpu(unsigned int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set) ||
	    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 }))
		err(1, "CPU %u", cpu);
}

static void run_loop(struct group *group, void (*call)(void), unsigned long count)
{
	/* Page faults and whatever a tracer does only once come before the window. */
	call();
	now_ns();
	pthread_barrier_wait(&group->done);

	group->begin = 1;
	group->ready++;
	while (group->ready < group->cpus)
		continue;
	if (!group->started++)
		group->start_ns = now_ns();
	for (unsigned long i = 0; i < count; i++)
		call();
	if (group->started < group->cpus)
		group->serial = true;
	if (++group->finished == group->cpus)
		group->end_ns = now_ns();
	group->end = 1;

	/* To exit now would add to the time of the others, where the CPUs take turns. */
	pthread_barrier_wait(&group->done);
}

unsigned long time_in_parallel(unsigned int cpus, void (*call)(void), unsigned long count)
{
	struct group *group = new_group(cpus);
	int status;

	for (unsigned int cpu = 0; cpu < cpus; cpu++) {
		pid_t child = fork();

		if (child < 0)
			err(1, "fork");
		if (!child) {
			prctl(PR_SET_PDEATHSIG, SIGKILL);
			take_cpu(cpu);
			run_loop(group, call, count);
			_exit(0);
		}
	}
	while (wait(&status) > 0)
		if (status)
			errx(1, "a process failed");
	if (group->serial)
		errx(1, "the loops did not overlap: %lu calls are too few", count);
	return group->end_ns - group->start_ns;
}
