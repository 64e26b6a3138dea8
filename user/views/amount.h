/* SPDX-License-Identifier: GPL-2.0 */
/* A merged tree's weights as text, in its unit. */
#ifndef VIEWS_AMOUNT_H
#define VIEWS_AMOUNT_H

#include "base/buffer.h"
#include "base/units.h"
#include "model/merged_tree.h"

enum quantity {
	QUANTITY_COUNT,
	QUANTITY_TIME,
	QUANTITY_SIZE,
};

struct measure {
	const char *unit; /* the user's text */
	enum quantity quantity;
	uint32_t decimals;
	bool bare; /* numbers have no commas */
};

/* With a `countname`, weights are plain numbers of that. */
struct measure measure_of(const struct merged_tree *tree, const char *countname);

/* Exact: "1,234.5". */
struct formatted amount_number(const struct measure *measure, uint64_t weight);

/* For a column whose heading has the unit: "1,234.5", "1.500 ms" or "4 KiB". */
struct formatted amount_brief(const struct measure *measure, uint64_t weight);

/* "1,234.5 cycles", "1.500 ms" or "4,096 bytes". */
void amount_add(struct buffer *text, const struct measure *measure, uint64_t weight);

/* The same for after - before, with its sign. */
void amount_add_change(struct buffer *text, const struct measure *measure, uint64_t before,
		       uint64_t after);

/* "12.34%". */
struct formatted amount_share(uint64_t part, uint64_t whole);

/* "+12.3%", "new" or "gone". */
struct formatted amount_growth(uint64_t before, uint64_t after);

/* Two decimals, much quicker than printf(). Not for negative numbers. */
struct formatted format_hundredths(double number);

static inline uint64_t distance(uint64_t a, uint64_t b)
{
	return a < b ? b - a : a - b;
}

#endif
