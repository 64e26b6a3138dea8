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

/* Uses that much CPU time, however busy the machine is, nearly all in the function itself. */
#define SPIN(milliseconds)                                                                    \
	for (long end = cpu_microseconds() + (milliseconds)*1000L; cpu_microseconds() < end;) \
		for (volatile int turn = 0; turn < 100000; turn++)

#endif
