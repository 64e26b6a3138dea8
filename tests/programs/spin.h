/* SPDX-License-Identifier: GPL-2.0 */
/* What the programs with known profiles share. */
#ifndef PROGRAMS_SPIN_H
#define PROGRAMS_SPIN_H

#include <time.h>

/* A function that is really called, under its own name. */
#ifdef __clang__
#define FRAME __attribute__((noinline))
#else
#define FRAME __attribute__((noipa))
#endif

/* After a call, keeps it from becoming a jump. */
#define STAY() __asm__ volatile("")

static inline __attribute__((always_inline)) long cpu_microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

#define LONGEST_ROUND_MICROSECONDS 10000

/* A guest whose host pauses it counts the pause as CPU time, but can take no samples in it. */
static inline __attribute__((always_inline)) long round_microseconds(long *began)
{
	long length = cpu_microseconds() - *began;

	*began += length;
	return length < LONGEST_ROUND_MICROSECONDS ? length : LONGEST_ROUND_MICROSECONDS;
}

/* Uses that much CPU time, however busy the machine is, nearly all in the function itself. */
#define SPIN(milliseconds)                                                           \
	for (long left = (milliseconds)*1000L, began = cpu_microseconds(); left > 0; \
	     left -= round_microseconds(&began))                                     \
		for (volatile int turn = 0; turn < 100000; turn++)

#endif
