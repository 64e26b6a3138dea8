// SPDX-License-Identifier: GPL-2.0
/* Finds the names that a mistyped one may have meant. */
#include "base/suggest.h"

#include <ctype.h>
#include <stdbool.h>

#include "base/buffer.h"
#include "base/message.h"

#define LONGEST_NAME 255

static bool same(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

unsigned int edit_distance(const char *a, const char *b, unsigned int limit)
{
	size_t height = strlen(a), width = strlen(b);
	unsigned int rows[3][LONGEST_NAME + 1];

	if (width > LONGEST_NAME || height > width + limit || width > height + limit)
		return limit + 1;
	for (size_t j = 0; j <= width; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= height; i++) {
		const unsigned int *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
		unsigned int *row = rows[i % 3];
		unsigned int best = row[0] = i;

		for (size_t j = 1; j <= width; j++) {
			unsigned int changed = above[j - 1] + !same(a[i - 1], b[j - 1]);

			row[j] = MIN(changed, MIN(above[j], row[j - 1]) + 1);
			if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], two_above[j - 2] + 1);
			best = MIN(best, row[j]);
		}
		if (best > limit)
			return limit + 1;
	}
	return MIN(rows[height % 3][width], limit + 1);
}

static void insert(struct suggestions *suggestions, const char *name, unsigned int distance)
{
	size_t place = suggestions->count;

	for (size_t i = 0; i < suggestions->count; i++)
		if (!strcmp(suggestions->names[i], name))
			return;
	if (suggestions->count < SUGGESTIONS)
		suggestions->count++;
	else if (distance >= suggestions->distances[--place])
		return;
	for (; place && suggestions->distances[place - 1] > distance; place--) {
		suggestions->names[place] = suggestions->names[place - 1];
		suggestions->distances[place] = suggestions->distances[place - 1];
	}
	suggestions->names[place] = name;
	suggestions->distances[place] = distance;
}

void suggest_consider(struct suggestions *suggestions, const char *candidate)
{
	size_t length = strlen(suggestions->typed);
	unsigned int limit = length < 5 ? 1 : length < 12 ? 2 : 3;
	unsigned int distance = edit_distance(suggestions->typed, candidate, limit);

	/* A name that contains the typed one ranks after every misspelling, shortest first. */
	if (distance <= limit)
		insert(suggestions, candidate, distance);
	else if (length >= 3 && strstr(candidate, suggestions->typed))
		insert(suggestions, candidate, limit + strlen(candidate) - length);
}

void suggest_print(const struct suggestions *suggestions, const char *prefix)
{
	struct buffer list = { 0 };

	for (size_t i = 0; i < suggestions->count; i++) {
		if (i)
			buffer_puts(&list, i + 1 < suggestions->count ? ", " : " or ");
		buffer_printf(&list, "'%s%s'", prefix ? prefix : "", suggestions->names[i]);
	}
	if (list.length)
		msg_hint("did you mean %s?", buffer_string(&list));
	buffer_free(&list);
}
