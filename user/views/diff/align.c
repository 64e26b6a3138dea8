// SPDX-License-Identifier: GPL-2.0
/*
 * Aligns two sequences by their heaviest common subsequence.
 *
 * It works a window at a time, so that time grows only with the length.
 */
#include "views/diff/align.h"

#include "base/alloc.h"

#define WINDOW 1024

struct window {
	size_t start[2];
	size_t size[2];
	pair_worth *worth;
	const void *context;
	uint32_t *best; /* what the items from each two places on can be worth */
};

static uint32_t *best_at(const struct window *window, size_t i, size_t j)
{
	return &window->best[i * (window->size[1] + 1) + j];
}

/* 0 if they cannot be paired. */
static uint32_t best_with(const struct window *window, size_t i, size_t j)
{
	uint32_t worth = window->worth(window->context, window->start[0] + i, window->start[1] + j);

	return worth ? worth + *best_at(window, i + 1, j + 1) : 0;
}

static void fill(struct window *window)
{
	window->best = xcalloc((window->size[0] + 1) * (window->size[1] + 1), sizeof(uint32_t));
	for (size_t i = window->size[0]; i--;) {
		for (size_t j = window->size[1]; j--;) {
			uint32_t with = best_with(window, i, j);
			uint32_t without =
				MAX(*best_at(window, i + 1, j), *best_at(window, i, j + 1));

			*best_at(window, i, j) = MAX(with, without);
		}
	}
}

/* Near its end a window cannot see what belongs together, so only its first half is trusted. */
static void follow(struct window *window, const size_t counts[2], pair_array *pairs)
{
	size_t i = 0, j = 0, limit[2];

	for (int side = 0; side < 2; side++)
		limit[side] = window->start[side] + window->size[side] < counts[side] ?
				      WINDOW / 2 :
				      window->size[side];
	while (i < limit[0] && j < limit[1]) {
		uint32_t best = *best_at(window, i, j);

		if (best && best == best_with(window, i, j)) {
			array_push(pairs, (struct pair){ { window->start[0] + i++,
							   window->start[1] + j++ } });
		} else if (best ? best == *best_at(window, i + 1, j) :
				  counts[0] - window->start[0] - i >
					   counts[1] - window->start[1] - j) {
			i++;
		} else {
			j++;
		}
	}
	window->start[0] += i;
	window->start[1] += j;
}

void align(const size_t counts[2], pair_worth *worth, const void *context, pair_array *pairs)
{
	struct window window = { .worth = worth, .context = context };

	while (window.start[0] < counts[0] && window.start[1] < counts[1]) {
		for (int side = 0; side < 2; side++)
			window.size[side] = MIN(counts[side] - window.start[side], WINDOW);
		fill(&window);
		follow(&window, counts, pairs);
		free(window.best);
	}
}
