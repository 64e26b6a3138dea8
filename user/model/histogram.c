// SPDX-License-Identifier: GPL-2.0
/* Durations in buckets, 32 to each power of two. */
#include "model/histogram.h"

#include <stdlib.h>

#include "base/alloc.h"

#define STEP_BITS 5
#define STEPS (1U << STEP_BITS)

unsigned int octave_of(uint64_t ns)
{
	return ns ? 64 - __builtin_clzll(ns) : 0;
}

uint64_t octave_start(unsigned int octave)
{
	if (octave == OCTAVES)
		return UINT64_MAX;
	return octave ? 1ULL << (octave - 1) : 0;
}

static uint32_t bucket_of(uint64_t ns)
{
	unsigned int shift = ns < STEPS ? 0 : octave_of(ns) - STEP_BITS - 1;

	return shift * STEPS + (ns >> shift);
}

static uint64_t middle_of(uint32_t bucket)
{
	unsigned int shift = bucket < STEPS ? 0 : bucket / STEPS - 1;

	return ((uint64_t)(bucket - shift * STEPS) << shift) + (1ULL << shift) / 2;
}

static void widen(struct histogram *histogram, uint32_t bucket)
{
	uint32_t first = histogram->length ? MIN(histogram->first, bucket) : bucket;
	uint32_t length = MAX(histogram->first + histogram->length, bucket + 1) - first;
	uint64_t *buckets = xcalloc(length, sizeof(*buckets));

	if (histogram->length)
		memcpy(buckets + (histogram->first - first), histogram->buckets,
		       histogram->length * sizeof(*buckets));
	free(histogram->buckets);
	histogram->buckets = buckets;
	histogram->first = first;
	histogram->length = length;
}

static void add_to_bucket(struct histogram *histogram, uint32_t bucket, uint64_t count)
{
	if (bucket - histogram->first >= histogram->length)
		widen(histogram, bucket);
	histogram->buckets[bucket - histogram->first] += count;
}

static void add_figures(struct histogram *histogram, const struct latency_sum *latency_sum)
{
	histogram->min = histogram->count ? MIN(histogram->min, latency_sum->min) :
					    latency_sum->min;
	histogram->max = MAX(histogram->max, latency_sum->max);
	histogram->count += latency_sum->count;
	histogram->total += latency_sum->total;
}

void histogram_add(struct histogram *histogram, const struct latency_sum *latency_sum)
{
	if (!latency_sum->count)
		return;
	add_to_bucket(histogram, bucket_of(latency_sum->total / latency_sum->count),
		      latency_sum->count);
	add_figures(histogram, latency_sum);
}

void histogram_merge(struct histogram *histogram, const struct histogram *more)
{
	if (!more->count)
		return;
	/* With both ends first, it grows twice at most. */
	add_to_bucket(histogram, more->first + more->length - 1, 0);
	for (uint32_t i = 0; i < more->length; i++)
		add_to_bucket(histogram, more->first + i, more->buckets[i]);
	add_figures(histogram,
		    &(struct latency_sum){ more->count, more->total, more->min, more->max });
}

void histogram_free(struct histogram *histogram)
{
	free(histogram->buckets);
	*histogram = (struct histogram){ 0 };
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned int thousandths)
{
	uint64_t rank = ((unsigned __int128)histogram->count * thousandths + 999) / 1000, seen = 0;

	if (rank <= 1)
		return histogram->min;
	for (uint32_t i = 0; rank < histogram->count && i < histogram->length; i++) {
		seen += histogram->buckets[i];
		if (seen >= rank)
			return MIN(MAX(middle_of(histogram->first + i), histogram->min),
				   histogram->max);
	}
	return histogram->max;
}

void histogram_octaves(const struct histogram *histogram, uint64_t counts[OCTAVES])
{
	memset(counts, 0, OCTAVES * sizeof(*counts));
	for (uint32_t i = 0; i < histogram->length; i++)
		counts[octave_of(middle_of(histogram->first + i))] += histogram->buckets[i];
}
