// SPDX-License-Identifier: GPL-2.0
/* Parses and prints times, sizes and counts. */
#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "base/message.h"

#define KIB (1ULL << 10)
#define MIB (1ULL << 20)
#define GIB (1ULL << 30)
#define FINEST_FRACTION 1000000000000ULL

struct unit {
	const char *name;
	uint64_t scale;
};

static const struct unit time_units[] = {
	{ "ns", 1 },
	{ "us", NS_PER_US },
	{ "µs", NS_PER_US },
	{ "ms", NS_PER_MS },
	{ "s", NS_PER_S },
	{ "m", 60 * NS_PER_S },
	{ "min", 60 * NS_PER_S },
	{ "h", 3600 * NS_PER_S },
	{ 0 },
};

static const struct unit size_units[] = {
	{ "B", 1 },	{ "K", KIB }, { "KB", KIB }, { "KiB", KIB }, { "M", MIB }, { "MB", MIB },
	{ "MiB", MIB }, { "G", GIB }, { "GB", GIB }, { "GiB", GIB }, { 0 },
};

static uint64_t scale_of(const struct unit *units, const char *name, uint64_t bare)
{
	if (!*name)
		return bare;
	for (; units->name; units++)
		if (!strcasecmp(name, units->name))
			return units->scale;
	return 0;
}

/* Exact, which strtod() is not; it would also take "nan", "0x1p3" and signs. */
static bool parse_scaled(const char *text, const struct unit *units, uint64_t bare, uint64_t *value)
{
	unsigned __int128 whole = 0, fraction = 0, total;
	uint64_t divisor = 1, scale;
	bool digits = false;

	for (; isdigit((unsigned char)*text) && whole <= UINT64_MAX; text++, digits = true)
		whole = whole * 10 + (*text - '0');
	if (*text == '.') {
		for (text++; isdigit((unsigned char)*text); text++, digits = true) {
			if (divisor < FINEST_FRACTION) {
				fraction = fraction * 10 + (*text - '0');
				divisor *= 10;
			}
		}
	}
	scale = scale_of(units, text, bare);
	total = whole * scale + fraction * scale / divisor;
	if (!digits || !scale || total > INT64_MAX)
		return false;
	*value = total;
	return true;
}

int parse_time(const char *what, const char *text, uint64_t bare_unit, uint64_t *ns)
{
	if (parse_scaled(text, time_units, bare_unit, ns))
		return 0;
	return msg_error("%s: '%s' is not a time; give a number and ns, us, ms, s, m or h", what,
			 text);
}

int parse_size(const char *what, const char *text, uint64_t *bytes)
{
	if (parse_scaled(text, size_units, 1, bytes))
		return 0;
	return msg_error("%s: '%s' is not a size; give a number and K, M or G", what, text);
}

int parse_number(const char *what, const char *text, uint64_t min, uint64_t max, uint64_t *value)
{
	uint64_t number;
	char *end;

	errno = 0;
	number = strtoull(text, &end, 10);
	/* strtoull() would also take blanks and a sign. */
	if (isdigit((unsigned char)*text) && !errno && !*end && number >= min && number <= max) {
		*value = number;
		return 0;
	}
	return msg_error("%s: '%s' is not a whole number from %" PRIu64 " to %" PRIu64, what, text,
			 min, max);
}

/* Returns the end. Views print millions of numbers, and snprintf() would be most of their time. */
static char *put_number(char *out, uint64_t number, bool grouped)
{
	char reversed[20];
	int count = 0;

	do {
		reversed[count++] = '0' + number % 10;
		number /= 10;
	} while (number);
	while (count--) {
		*out++ = reversed[count];
		if (grouped && count && count % 3 == 0)
			*out++ = ',';
	}
	*out = '\0';
	return out;
}

struct formatted format_time(uint64_t ns)
{
	uint64_t scale = ns >= NS_PER_S ? NS_PER_MS : ns >= NS_PER_MS ? NS_PER_US : 1;
	struct formatted result = format_fixed(ns / scale, 3);

	stpcpy(strchr(result.text, '\0'), ns >= NS_PER_S ? " s" : ns >= NS_PER_MS ? " ms" : " us");
	return result;
}

struct formatted format_size(uint64_t bytes)
{
	uint64_t scale = bytes >= GIB ? GIB : bytes >= MIB ? MIB : KIB;
	struct formatted result;

	if (bytes < KIB)
		snprintf(result.text, sizeof(result.text), "%" PRIu64 " B", bytes);
	else
		snprintf(result.text, sizeof(result.text), "%.*f %ciB", bytes % scale != 0,
			 (double)bytes / scale,
			 scale == GIB ? 'G' :
			 scale == MIB ? 'M' :
					'K');
	return result;
}

struct formatted format_count(uint64_t count)
{
	struct formatted result;

	put_number(result.text, count, true);
	return result;
}

struct formatted format_number(uint64_t number)
{
	struct formatted result;

	put_number(result.text, number, false);
	return result;
}

struct formatted format_fixed(uint64_t number, unsigned int decimals)
{
	struct formatted result;
	uint64_t scale = 1;
	char *end;

	while (decimals--)
		scale *= 10;
	end = put_number(result.text, number / scale, false);
	if (scale > 1) {
		/* The leading 1 keeps the zeros, and gives way to the point. */
		put_number(end, scale + number % scale, false);
		*end = '.';
	}
	return result;
}

struct formatted format_seconds(uint64_t ns)
{
	return format_fixed(ns / NS_PER_US, 6);
}

struct formatted format_clock(uint64_t ns)
{
	time_t seconds = ns / NS_PER_S;
	struct formatted result;
	struct tm parts = { 0 };

	localtime_r(&seconds, &parts);
	stpcpy(result.text + strftime(result.text, sizeof(result.text), "%T", &parts),
	       format_seconds(ns % NS_PER_S).text + 1);
	return result;
}

/* What this process's time namespace adds to CLOCK_MONOTONIC. */
static int64_t namespace_offset;

__attribute__((constructor)) static void read_namespace_offset(void)
{
	FILE *file = fopen("/proc/self/timens_offsets", "re");
	int64_t seconds, ns;

	if (!file)
		return;
	/* NOLINTNEXTLINE(cert-err34-c): the kernel wrote the numbers */
	if (fscanf(file, "monotonic %" SCNd64 " %" SCNd64, &seconds, &ns) == 2)
		namespace_offset = seconds * (int64_t)NS_PER_S + ns;
	fclose(file);
}

uint64_t monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC) - namespace_offset;
}
