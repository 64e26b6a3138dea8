// SPDX-License-Identifier: GPL-2.0
/*
 * Expressions, one to a line after A, R, K or I for its use. Each that parses is compiled for a
 * function of this file and run by the unit tests' machine, which fails at any unsound step.
 */
#include <stdlib.h>

#include "../unit/value_bench.h"
#include "base/alloc.h"
#include "fuzz.h"

#define MOST_OPTIONS 40

enum tint {
	TINT_NONE = -1,
	TINT_RED
};

struct widget {
	int id;
	unsigned int ready : 1;
	int tilt : 5;
	enum tint tint;
	union {
		uint32_t word;
		uint16_t halves[2];
	};
	char tag[4];
	const char *label;
	short grid[2][3];
	struct widget *next;
	struct undefined *secret;
	void *private;
	void (*show)(void);
	double weight;
	char rest[];
};

static struct widget widget = { .id = 1, .tilt = -3, .label = "first", .next = &widget };

static __attribute__((used)) long fuzz_poke(struct widget *widget, int index, char *buf,
					    size_t size, struct widget whole)
{
	return widget->id + index + *buf + size + whole.id;
}

static bool parses(const char *line)
{
	static const char letters[] = {
		[USE_AT_ENTRY] = 'A', [USE_AT_RETURN] = 'R', [USE_KEY] = 'K', [USE_CONDITION] = 'I'
	};
	const char *letter = memchr(letters, *line, sizeof(letters));
	struct value_request request;
	bool sound;

	if (!letter || !line[1])
		return false;
	sound = !value_request_parse(&request, letter - letters, line + 2);
	value_request_release(&request);
	return sound;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = xstrndup((const char *)data, size), *rest = text, *line;
	const char *options[MOST_OPTIONS + 1] = { 0 };
	static bool opened;
	size_t count = 0;

	if (!opened)
		bench_open(bench_own_types());
	opened = true;
	while (count < MOST_OPTIONS && (line = strsep(&rest, "\n")))
		if (*line == '-' || parses(line))
			options[count++] = line;
	bench_call((uintptr_t)&widget, 1, (uintptr_t) "text", 4);
	bench_show(size % 8 ? "fuzz_poke" : "a_function_without_types", options);
	free(text);
	return 0;
}
