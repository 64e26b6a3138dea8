/* SPDX-License-Identifier: GPL-2.0 */
/* Durations in buckets, 32 to each power of two. A zeroed one is empty. */
#ifndef MODEL_HISTOGRAM_H
#define MODEL_HISTOGRAM_H

#include "model/event.h"

#define OCTAVES 65

struct histogram {
	uint64_t count;
	uint64_t total;
	uint64_t min;
	uint64_t max;
	uint32_t first; /* only the buckets from the least to the greatest in use are stored */
	uint32_t length;
	uint64_t *buckets;
};

void histogram_add(struct histogram *histogram, const struct latency_sum *latency_sum);
void histogram_merge(struct histogram *histogram, const struct histogram *more);
void histogram_free(struct histogram *histogram);

/* To within 1.6%, the least duration that this many thousandths of the calls do not exceed. */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned int thousandths);

/* Octave n counts the durations from octave_start(n) up to, but without, octave_start(n + 1). */
void histogram_octaves(const struct histogram *histogram, uint64_t counts[OCTAVES]);
unsigned int octave_of(uint64_t ns);
uint64_t octave_start(unsigned int octave);

#endif
