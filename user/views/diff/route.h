/* SPDX-License-Identifier: GPL-2.0 */
/* A call tree reduced to what two runs can have in common: no times, addresses or interrupts. */
#ifndef VIEWS_DIFF_ROUTE_H
#define VIEWS_DIFF_ROUTE_H

#include "model/forest.h"

/* A run of calls that are alike. */
struct leg {
	const struct twig *twig; /* the first of them */
	struct leg *first; /* of its callees */
	struct leg *next;
	uint64_t name; /* these four are hashes */
	uint64_t ending; /* which error, or whether the result is zero; and whether it returned */
	uint64_t strings; /* among its arguments */
	uint64_t shape; /* its name and ending, and all beneath it */
	uint64_t duration; /* of all repeats */
	uint32_t repeats;
	uint32_t size; /* calls in one repeat, itself included */
};

struct route {
	const struct forest *forest;
	const char *file; /* as messages name it */
	struct leg *first;
	struct arena arena;
};

/*
 * Unless @call is NULL, only one outermost call: by its number, where -1 is the last, or the first
 * with that text in a string. Without @results, endings ignore them. Returns 0, or -1 after
 * reporting that there is no such call.
 */
int route_make(struct route *route, const char *call, bool results);

/* Equal for a function's copies, whatever the module, and for a syscall on any processor. */
uint64_t route_name(const struct func *func);

bool route_has_results(const struct route *route);

#endif
