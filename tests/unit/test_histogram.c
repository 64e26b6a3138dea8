// SPDX-License-Identifier: GPL-2.0
/* Percentiles against the exact ones, for random durations. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "model/histogram.h"

#define MOST 3000

static int compare(const void *a, const void *b)
{
	return *(const uint64_t *)a < *(const uint64_t *)b ?
		       -1 :
		       *(const uint64_t *)a > *(const uint64_t *)b;
}

static void check(const struct histogram *histogram, const uint64_t *sorted, size_t count)
{
	static const unsigned int thousandths[] = { 1, 500, 900, 990, 999, 1000 };
	uint64_t counts[OCTAVES];

	for (size_t i = 0; i < ARRAY_SIZE(thousandths); i++) {
		uint64_t exact = sorted[(count * thousandths[i] + 999) / 1000 - 1];

		assert_in_range(histogram_percentile(histogram, thousandths[i]), exact - exact / 63,
				exact + exact / 63);
	}
	histogram_octaves(histogram, counts);
	for (size_t i = 0; i < count; i++)
		counts[octave_of(sorted[i])]--;
	assert_memory_equal(counts, (uint64_t[OCTAVES]){ 0 }, sizeof(counts));
	assert_int_equal(histogram->count, count);
	assert_int_equal(histogram->min, sorted[0]);
	assert_int_equal(histogram->max, sorted[count - 1]);
}

static void percentiles_are_within_a_part_in_63(void **state UNUSED)
{
	static uint64_t durations[MOST];

	srandom(1);
	for (int round = 0; round < 300; round++) {
		size_t count = 1 + random() % (round % 2 ? MOST : 10);
		int least = random() % 31, spread = 1 + random() % (31 - least);
		struct histogram histogram = { 0 };

		for (size_t i = 0; i < count; i++) {
			uint64_t ns = (uint64_t)random() << round % 20 >>
				      (least + random() % spread);

			histogram_add(&histogram, &(struct latency_sum){ 1, ns, ns, ns });
			durations[i] = ns;
		}
		qsort(durations, count, sizeof(*durations), compare);
		check(&histogram, durations, count);
		histogram_free(&histogram);
	}
}

static void the_extremes_have_buckets(void **state UNUSED)
{
	struct histogram histogram = { 0 };
	uint64_t counts[OCTAVES];

	histogram_add(&histogram, &(struct latency_sum){ 1, UINT64_MAX, UINT64_MAX, UINT64_MAX });
	histogram_add(&histogram, &(struct latency_sum){ 2, 0, 0, 0 });
	histogram_octaves(&histogram, counts);
	assert_int_equal(counts[0], 2);
	assert_int_equal(counts[OCTAVES - 1], 1);
	assert_int_equal(histogram_percentile(&histogram, 500), 0);
	assert_int_equal(histogram_percentile(&histogram, 999), UINT64_MAX);
	histogram_free(&histogram);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentiles_are_within_a_part_in_63),
		cmocka_unit_test(the_extremes_have_buckets),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
