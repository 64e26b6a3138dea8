// SPDX-License-Identifier: GPL-2.0
/* A merged tree's weights as text, in its unit. */
#include "views/amount.h"

#include <stdio.h>

struct measure measure_of(const struct merged_tree *tree, const char *countname)
{
	struct measure measure = { countname ?: merged_tree_unit(tree), QUANTITY_COUNT,
				   tree->decimals };

	if (!countname && !strcmp(measure.unit, "ns"))
		measure.quantity = QUANTITY_TIME;
	else if (!countname && !strcmp(measure.unit, "bytes"))
		measure.quantity = QUANTITY_SIZE;
	return measure;
}

static uint64_t one(const struct measure *measure)
{
	uint64_t power = 1;

	for (uint32_t i = 0; i < measure->decimals; i++)
		power *= 10;
	return power;
}

struct formatted amount_number(const struct measure *measure, uint64_t weight)
{
	uint64_t power = one(measure), rest = weight % power;
	struct formatted result = (measure->bare ? format_number : format_count)(weight / power);
	char *end = result.text + strlen(result.text);

	if (rest)
		*end++ = '.';
	for (; rest; rest %= power) {
		power /= 10;
		*end++ = '0' + rest / power;
	}
	*end = '\0';
	return result;
}

struct formatted amount_brief(const struct measure *measure, uint64_t weight)
{
	switch (weight ? measure->quantity : QUANTITY_COUNT) {
	case QUANTITY_TIME:
		return format_time(weight / one(measure));
	case QUANTITY_SIZE:
		return format_size(weight / one(measure));
	default:
		return amount_number(measure, weight);
	}
}

/* A user's unit may only look like a plural, as "ms" does. */
static bool has_singular(const char *unit)
{
	static const char *const plurals[] = { "calls",	 "samples", "bytes",	   "cycles",
					       "faults", "events",  "instructions" };

	for (size_t i = 0; i < ARRAY_SIZE(plurals); i++)
		if (!strcmp(unit, plurals[i]))
			return true;
	return false;
}

void amount_add(struct buffer *text, const struct measure *measure, uint64_t weight)
{
	if (measure->quantity == QUANTITY_TIME) {
		buffer_puts(text, format_time(weight / one(measure)).text);
		return;
	}
	buffer_puts(text, amount_number(measure, weight).text);
	buffer_putc(text, ' ');
	buffer_add(text, measure->unit,
		   strlen(measure->unit) - (weight == one(measure) && has_singular(measure->unit)));
}

void amount_add_change(struct buffer *text, const struct measure *measure, uint64_t before,
		       uint64_t after)
{
	buffer_putc(text, after < before ? '-' : '+');
	amount_add(text, measure, distance(before, after));
}

struct formatted format_hundredths(double number)
{
	uint64_t hundredths = number * 100 + 0.5; /* NOLINT(bugprone-incorrect-roundings) */
	struct formatted result = format_number(hundredths / 100);
	char *end = result.text + strlen(result.text);

	*end++ = '.';
	*end++ = '0' + hundredths / 10 % 10;
	*end++ = '0' + hundredths % 10;
	*end = '\0';
	return result;
}

struct formatted amount_share(uint64_t part, uint64_t whole)
{
	struct formatted result = format_hundredths(whole ? 100.0 * part / whole : 0);

	memcpy(result.text + strlen(result.text), "%", sizeof("%"));
	return result;
}

struct formatted amount_growth(uint64_t before, uint64_t after)
{
	struct formatted result;

	if (!before != !after)
		snprintf(result.text, sizeof(result.text), "%s", after ? "new" : "gone");
	else
		snprintf(result.text, sizeof(result.text), "%c%.1f%%", after < before ? '-' : '+',
			 before ? 100.0 * distance(before, after) / before : 0);
	return result;
}
