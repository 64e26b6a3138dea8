// SPDX-License-Identifier: GPL-2.0
/* Keeps the kernel's latency sums for `top`, and adds them up by function or by caller. */
#include "views/tui/top_sums.h"

void top_sums_add(struct top_sums *sums, const struct event *event)
{
	uint64_t key = (uint64_t)event->func << 32 | event->stack;
	struct values values = event->latency_sum->values;
	struct top_sum *sum;
	struct value failed;

	if (!map_get(&sums->by_key, key)) {
		array_push(&sums->paths,
			   (struct top_path){ .func = event->func, .stack = event->stack });
		map_set(&sums->by_key, key, sums->paths.count);
	}
	sum = &sums->paths.items[map_get(&sums->by_key, key) - 1].sums[PERIOD_OPEN];
	histogram_add(&sum->histogram, event->latency_sum);
	if (values_next(&values, &failed)) {
		sum->can_fail = true;
		sum->errors += failed.number ? event->latency_sum->count : 0;
	}
}

static void merge(struct top_sum *sum, const struct top_sum *more)
{
	histogram_merge(&sum->histogram, &more->histogram);
	sum->errors += more->errors;
	sum->can_fail |= more->can_fail;
}

void top_sums_end_interval(struct top_sums *sums)
{
	for (size_t i = 0; i < sums->paths.count; i++) {
		struct top_sum *periods = sums->paths.items[i].sums;

		merge(&periods[PERIOD_WHOLE], &periods[PERIOD_OPEN]);
		histogram_free(&periods[PERIOD_LATEST].histogram);
		periods[PERIOD_LATEST] = periods[PERIOD_OPEN];
		periods[PERIOD_OPEN] =
			(struct top_sum){ .can_fail = periods[PERIOD_OPEN].can_fail };
	}
}

void top_sums_free(struct top_sums *sums)
{
	for (size_t i = 0; i < sums->paths.count; i++)
		for (int period = 0; period < PERIODS; period++)
			histogram_free(&sums->paths.items[i].sums[period].histogram);
	array_free(&sums->paths);
	map_free(&sums->by_key);
}

/* The function itself is at level 0. Beyond the stack's end there is 0. */
static uint32_t func_at(const struct top_path *path, const struct catalog *catalog, size_t level)
{
	const struct stack *stack = path->stack ? catalog_stack(catalog, path->stack) : NULL;

	if (!level)
		return path->func;
	return stack && level <= stack->count ? stack->frames[level - 1].func : 0;
}

void top_rows_fill(top_row_array *rows, const struct top_sums *sums, const struct catalog *catalog,
		   const u32_array *chain, enum top_period period)
{
	struct map by_func = { 0 };

	top_rows_free(rows);
	for (size_t i = 0; i < sums->paths.count; i++) {
		const struct top_path *path = &sums->paths.items[i];
		struct top_row *row;
		uint32_t func, place;
		size_t level = 0;

		while (level < chain->count && func_at(path, catalog, level) == chain->items[level])
			level++;
		if (level < chain->count)
			continue;
		func = func_at(path, catalog, level);
		place = map_get(&by_func, func) ?: rows->count + 1;
		map_set(&by_func, func, place);
		row = array_slot(rows, place - 1);
		row->func = func;
		merge(&row->sum, &path->sums[period]);
	}
	map_free(&by_func);
}

void top_rows_free(top_row_array *rows)
{
	for (size_t i = 0; i < rows->count; i++)
		histogram_free(&rows->items[i].sum.histogram);
	array_free(rows);
}
