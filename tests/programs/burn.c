// SPDX-License-Identifier: GPL-2.0
/* burn SHAPE MILLISECONDS [ARGUMENT...]: uses CPU time, or waits, beneath known stacks. */
#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

/* A second build gives it another name, to stand for a different program. */
#ifndef LEAF
#define LEAF leaf
#endif

static long milliseconds;
static char **arguments;

FRAME void LEAF(long time)
{
	SPIN(time);
}

#define CALLER(name, call)         \
	FRAME void name(long time) \
	{                          \
		call;              \
		STAY();            \
	}

CALLER(seventy, LEAF(time * 7 / 10))
CALLER(thirty, LEAF(time * 3 / 10))
CALLER(split, seventy(time); thirty(time))

static FRAME int compare(const void *a, const void *b)
{
	LEAF(milliseconds);
	return *(const char *)a - *(const char *)b;
}

CALLER(sort, (void)time; qsort((char[]){ 2, 1 }, 2, 1, compare))

static inline __attribute__((always_inline)) void inner(long time)
{
	LEAF(time); /* the line of inner */
	STAY();
}

static inline __attribute__((always_inline)) void outer(long time)
{
	inner(time); /* the line of outer */
	STAY();
}

CALLER(inlines, outer(time))

static FRAME void handler(int number)
{
	(void)number;
	LEAF(milliseconds);
	STAY();
}

CALLER(signalled, (void)time; signal(SIGUSR1, handler); raise(SIGUSR1))

static FRAME void *worker(void *name)
{
	prctl(PR_SET_NAME, name);
	LEAF(milliseconds);
	return NULL;
}

FRAME void threads(long time)
{
	pthread_t thread;

	pthread_create(&thread, NULL, worker, "worker");
	thirty(time);
	pthread_join(thread, NULL);
}

FRAME void forks(long time)
{
	if (!fork()) {
		seventy(time);
		_exit(0);
	}
	thirty(time);
	wait(NULL);
}

/* Its frame is 48 KiB, more than is copied by default. */
FRAME void wide(long time)
{
	char space[48 << 10];

	memset(space, 1, sizeof(space));
	__asm__ volatile("" : : "r"(space) : "memory");
	LEAF(time);
	STAY();
}

CALLER(mostly_wide, wide(time * 9 / 10); LEAF(time / 10))

/* A variable size with a large alignment takes DWARF expressions to unwind. */
FRAME void realigned(long time)
{
	_Alignas(64) char aligned[64];
	char *sized = alloca(time % 64 + 1);

	__asm__ volatile("" : : "r"(aligned), "r"(sized) : "memory");
	LEAF(time);
	STAY();
}

static FRAME void recurse(int depth)
{
	if (depth)
		recurse(depth - 1);
	else
		LEAF(milliseconds);
	STAY();
}

CALLER(deep, (void)time; recurse(499))

/* Opens each library in turn, and closes it, so that the next lands at the same address. */
FRAME void plugins(long time)
{
	for (char **path = arguments; *path; path++) {
		void *library = dlopen(*path, RTLD_NOW);
		void (*enter)(long) = library ? dlsym(library, "plugin_enter") : NULL;

		if (!enter)
			abort();
		enter(time);
		dlclose(library);
	}
}

FRAME void clocks(long time)
{
	struct timespec now;

	for (long end = cpu_microseconds() + time * 1000; cpu_microseconds() < end;)
		for (int i = 0; i < 10000; i++)
			clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
}

FRAME void zeroes(long time)
{
	static char buffer[1 << 20];
	int fd = open("/dev/zero", O_RDONLY);

	for (long end = cpu_microseconds() + time * 1000; cpu_microseconds() < end;)
		if (read(fd, buffer, sizeof(buffer)) < 0)
			abort();
}

/* Says so once it runs, and waits for a line or the end of its input. */
FRAME void await(void)
{
	char *byte = alloca(milliseconds % 64 + 1);

	if (write(STDOUT_FILENO, "ready\n", 6) < 0 || read(STDIN_FILENO, byte, 1) < 0)
		abort();
}

CALLER(waits, (void)time; await())
CALLER(naps, usleep(time * 1000))

/* The parent of a vfork() waits uninterruptibly. */
FRAME void stuck(long time)
{
	/* NOLINTBEGIN(clang-analyzer-*) */
	if (!vfork()) {
		usleep(time * 1000);
		_exit(0);
	}
	/* NOLINTEND(clang-analyzer-*) */
}

/* Unlike main(), calls it directly. */
FRAME void held(long time)
{
	stuck(time);
	STAY();
}

static FRAME void known_waker(int fd)
{
	if (write(fd, "", 1) < 0)
		abort();
}

static FRAME void known_sleeper(int fd)
{
	char byte;

	if (read(fd, &byte, 1) < 0)
		abort();
}

static FRAME void *wake_later(void *fd)
{
	prctl(PR_SET_NAME, "waker");
	usleep(milliseconds * 1000);
	known_waker(*(int *)fd);
	return NULL;
}

static long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Prints how many microseconds its wait took. */
FRAME void woken(long time)
{
	pthread_t thread;
	int ends[2];

	if (pipe(ends) || pthread_create(&thread, NULL, wake_later, &ends[1]))
		abort();
	time = microseconds();
	known_sleeper(ends[0]);
	printf("%ld\n", microseconds() - time);
	pthread_join(thread, NULL);
}

CALLER(timed_nap, long began = microseconds(); naps(time); printf("%ld\n", microseconds() - began))
CALLER(dozes, for (long i = 0; i < time / 10; i++) usleep(1000))

#define SHAPE(name)         \
	{                   \
#name, name \
	}

static const struct {
	const char *name;
	void (*run)(long time);
} shapes[] = {
	SHAPE(split),	SHAPE(sort),   SHAPE(inlines),	   SHAPE(signalled), SHAPE(threads),
	SHAPE(forks),	SHAPE(wide),   SHAPE(mostly_wide), SHAPE(realigned), SHAPE(deep),
	SHAPE(plugins), SHAPE(clocks), SHAPE(zeroes),	   SHAPE(waits),     SHAPE(naps),
	SHAPE(stuck),	SHAPE(woken),  SHAPE(timed_nap),   SHAPE(dozes),     SHAPE(held),
};

/* SHAPE may be a comma-separated list, which is run in turn. */
int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;
	milliseconds = atol(argv[2]);
	arguments = argv + 3;
	for (char *name; (name = strsep(&argv[1], ","));) {
		size_t i = 0;

		while (strcmp(name, shapes[i].name))
			if (++i == sizeof(shapes) / sizeof(*shapes))
				return 2;
		shapes[i].run(milliseconds);
	}
	return 0;
}
