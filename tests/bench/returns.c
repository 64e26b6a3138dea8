// SPDX-License-Identifier: GPL-2.0
/* Times the ways back from the x86-64 return trampoline, in a user-space model, and rdtsc. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <x86intrin.h>

#define CALLS 2000
#define ROUNDS 1001
#define DEPTHS 3

typedef void trampoline_fn(void);
typedef void caller_fn(trampoline_fn *trampoline);

/* In returns_model.S. A name has the number of callers above the function, itself included. */
trampoline_fn back_by_call_and_ret, back_by_jump, back_by_bare_ret;
caller_fn unhooked_1, unhooked_4, unhooked_8, hooked_1, hooked_4, hooked_8;

unsigned long returns_seen;

static const struct depth {
	const char *title;
	caller_fn *unhooked, *hooked;
} depths[DEPTHS] = {
	{ "1 caller", unhooked_1, hooked_1 },
	{ "4 callers", unhooked_4, hooked_4 },
	{ "8 callers", unhooked_8, hooked_8 },
};

static const struct way {
	const char *title;
	trampoline_fn *trampoline;
} ways[] = {
	{ "added by call, then ret", back_by_call_and_ret },
	{ "added by an indirect jump", back_by_jump },
	{ "added by a bare ret", back_by_bare_ret },
	{},
};

static unsigned long long fenced_tsc(void)
{
	unsigned long long now;

	_mm_lfence();
	now = __rdtsc();
	_mm_lfence();
	return now;
}

static int by_value(const void *left, const void *right)
{
	const double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/* The median of many short rounds, most of which no interrupt or other task disturbs. */
static inline __attribute__((always_inline)) double cycles(caller_fn *caller,
							   trampoline_fn *trampoline)
{
	double rounds[ROUNDS];

	returns_seen = 0;
	for (int round = 0; round < ROUNDS; round++) {
		const unsigned long long start = fenced_tsc();

		for (int call = 0; call < CALLS; call++)
			caller(trampoline);
		rounds[round] = (double)(fenced_tsc() - start) / CALLS;
	}
	if (returns_seen != (trampoline ? ROUNDS * CALLS : 0))
		errx(1, "the trampoline saw %lu returns", returns_seen);
	qsort(rounds, ROUNDS, sizeof(*rounds), by_value);
	return rounds[ROUNDS / 2];
}

static inline __attribute__((always_inline)) void read_tsc(trampoline_fn *unused)
{
	(void)unused;
	asm volatile("rdtsc" : : : "rax", "rdx");
}

int main(void)
{
	double unhooked[DEPTHS];

	printf("\n%-32s", "Cycles of the TSC, in a model");
	for (int i = 0; i < DEPTHS; i++)
		printf(" %10s", depths[i].title);
	printf("\n%-32s", "an unhooked call and its callers");
	for (int i = 0; i < DEPTHS; i++) {
		unhooked[i] = cycles(depths[i].unhooked, NULL);
		printf(" %10.1f", unhooked[i]);
	}
	for (const struct way *way = ways; way->title; way++) {
		printf("\n%-32s", way->title);
		for (int i = 0; i < DEPTHS; i++)
			printf(" %10.1f", cycles(depths[i].hooked, way->trampoline) - unhooked[i]);
	}
	printf("\n%-32s %10.1f\n", "one rdtsc", cycles(read_tsc, NULL));
	return 0;
}
