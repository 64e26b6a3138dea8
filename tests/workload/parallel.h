/* SPDX-License-Identifier: GPL-2.0 */
/* Makes the same calls on several CPUs at once, and marks that time for an emulator's plugin. */
#ifndef WORKLOAD_PARALLEL_H
#define WORKLOAD_PARALLEL_H

#include <time.h>

/* A process stores to the first of these addresses before its calls, and to the second after. */
#define PARALLEL_BEGIN 0x6b74720000UL
#define PARALLEL_END (PARALLEL_BEGIN + 1)

static inline unsigned long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000UL + now.tv_nsec;
}

/*
 * A process on each of the first @cpus CPUs makes one call to warm up, and then @count calls.
 * Returns the nanoseconds from the start of the first loop to the end of the last.
 */
unsigned long time_in_parallel(unsigned int cpus, void (*call)(void), unsigned long count);

#endif
