// SPDX-License-Identifier: GPL-2.0
/*
 * run_queue NAPS [alone]: naps for 10 ms at a time, and last for 100 ms. Unless it is alone, a
 * real-time task keeps its CPU busy nearly always. Prints how many ns it was runnable meanwhile.
 */
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec + now.tv_nsec / 1e9;
}

static void set_priority(int priority)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ priority }))
		err(1, "sched_setscheduler");
}

static void hog(void)
{
	set_priority(2);
	for (;;) {
		for (double end = seconds() + 0.03; seconds() < end;)
			;
		usleep(3000);
	}
}

static unsigned long long run_delay(int schedstat)
{
	char line[128] = "";

	if (pread(schedstat, line, sizeof(line) - 1, 0) <= 0)
		err(1, "schedstat");
	return strtoull(strchr(line, ' '), NULL, 10);
}

/* The file is open and has been read, since a wait in either would be here but not in the count. */
__attribute__((noinline)) unsigned long long victim(long naps, int schedstat)
{
	unsigned long long before = run_delay(schedstat);

	/* A loop that gave the last nap a call of its own would give it another stack too. */
	for (volatile long left = naps; left > 0; left--)
		usleep(left > 1 ? 10000 : 100000);
	return run_delay(schedstat) - before;
}

int main(int argc, char **argv)
{
	int schedstat = open("/proc/self/schedstat", O_RDONLY | O_CLOEXEC);
	cpu_set_t own;
	pid_t child = 0;

	CPU_ZERO(&own);
	CPU_SET(sched_getcpu(), &own);
	if (argc < 2 || sched_setaffinity(0, sizeof(own), &own))
		errx(1, "usage: run_queue NAPS [alone]");
	run_delay(schedstat);
	if (argc == 2) {
		/* Under PREEMPT_RT, the hog would hold up an ordinary task's timer too. */
		set_priority(1);
		child = fork();
		if (!child)
			hog();
	}
	printf("%llu\n", victim(strtol(argv[1], NULL, 10), schedstat));
	return child > 0 && kill(child, SIGKILL);
}
