/* SPDX-License-Identifier: GPL-2.0 */
/* Finds the names that a mistyped one may have meant. */
#ifndef BASE_SUGGEST_H
#define BASE_SUGGEST_H

#include <stddef.h>

#define SUGGESTIONS 3

/* Start with { .typed = word }. The names, nearest first, point at the candidates given. */
struct suggestions {
	const char *typed;
	size_t count;
	const char *names[SUGGESTIONS];
	unsigned int distances[SUGGESTIONS];
};

/* Cheap enough to call for every kernel symbol. */
void suggest_consider(struct suggestions *suggestions, const char *candidate);

/* Prints "did you mean 'a' or 'b'?" as a hint, with `prefix` before each name, if there are any. */
void suggest_print(const struct suggestions *suggestions, const char *prefix);

/* Insertions, deletions, changes and swaps, ignoring case; limit + 1 if there are more. */
unsigned int edit_distance(const char *a, const char *b, unsigned int limit);

#endif
