/* SPDX-License-Identifier: GPL-2.0 */
/* Keeps the kernel's latency sums for `top`, and adds them up by function or by caller. */
#ifndef VIEWS_TUI_TOP_SUMS_H
#define VIEWS_TUI_TOP_SUMS_H

#include "base/map.h"
#include "model/histogram.h"

enum top_period {
	PERIOD_OPEN, /* the interval that is not over yet */
	PERIOD_LATEST,
	PERIOD_WHOLE, /* all that are over */
	PERIODS
};

struct top_sum {
	struct histogram histogram;
	uint64_t errors;
	bool can_fail; /* it has a result */
};

/* The calls of one function with one stack. */
struct top_path {
	struct top_sum sums[PERIODS];
	uint32_t func; /* 0 where the kernel had no room */
	uint32_t stack;
};

/* A zeroed one is empty. */
struct top_sums {
	ARRAY(struct top_path) paths;
	struct map by_key;
};

struct top_row {
	struct top_sum sum;
	uint32_t func; /* 0 if it is not known */
};

typedef ARRAY(struct top_row) top_row_array;

/* The sum's only value, if it has one, says whether the calls failed. */
void top_sums_add(struct top_sums *sums, const struct event *event);
void top_sums_end_interval(struct top_sums *sums);
void top_sums_free(struct top_sums *sums);

/*
 * With an empty chain, a row for each function. Otherwise the chain is a function, its caller, and
 * so on, and there is a row for each caller of the last.
 */
void top_rows_fill(top_row_array *rows, const struct top_sums *sums, const struct catalog *catalog,
		   const u32_array *chain, enum top_period period);
void top_rows_free(top_row_array *rows);

#endif
