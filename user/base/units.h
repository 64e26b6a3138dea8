/* SPDX-License-Identifier: GPL-2.0 */
/* Parses and prints times, sizes and counts. */
#ifndef BASE_UNITS_H
#define BASE_UNITS_H

#include <stdint.h>
#include <time.h>

#define NS_PER_US 1000ULL
#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL

/*
 * Each returns 0, or -1 after reporting an error that starts with `what`, such as "--duration".
 *
 * A time is a decimal number and ns, us, ms, s, m or h. A bare number counts `bare_unit` ns, and
 * is refused if that is 0. A size is a decimal number and, for powers of 1024, K, M or G.
 */
int parse_time(const char *what, const char *text, uint64_t bare_unit, uint64_t *ns);
int parse_size(const char *what, const char *text, uint64_t *bytes);
int parse_number(const char *what, const char *text, uint64_t min, uint64_t max, uint64_t *value);

/* Returned by value, so that format_time(ns).text can be an argument of printf(). */
struct formatted {
	char text[32];
};

struct formatted format_time(uint64_t ns); /* "2.114 us", "1.500 s" */
struct formatted format_size(uint64_t bytes); /* "512 B", "1.5 MiB" */
struct formatted format_count(uint64_t count); /* "1,234,567" */
struct formatted format_number(uint64_t number); /* "1234567" */
struct formatted format_fixed(uint64_t number, unsigned int decimals); /* 3123, 2: "31.23" */
struct formatted format_seconds(uint64_t ns); /* "12.000345" */
struct formatted format_clock(uint64_t ns); /* since 1970, as local time: "23:59:01.000345" */

static inline uint64_t timespec_ns(struct timespec time)
{
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return timespec_ns(time);
}

/* CLOCK_MONOTONIC as the kernel stamps events with it: a time namespace does not shift it. */
uint64_t monotonic_ns(void);

#endif
