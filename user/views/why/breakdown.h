/* SPDX-License-Identifier: GPL-2.0 */
/* Splits the wall time of the slowest outermost calls along their critical paths. */
#ifndef VIEWS_WHY_BREAKDOWN_H
#define VIEWS_WHY_BREAKDOWN_H

#include "model/call.h"

struct breakdown_row {
	uint64_t start;
	uint64_t duration;
	wait_part_array parts; /* longest first; they add up to the duration */
	uint32_t func;
	uint32_t task;
	uint8_t outcome;
};

/* Start with a zeroed one and set `limit`. It is complete once the sink has ended. */
struct breakdown {
	uint64_t limit; /* how many rows to keep; 0 for all */
	ARRAY(struct breakdown_row) rows; /* slowest first */
	uint64_t calls; /* that would have had a row but for the limit, or have one */
	const struct run *run; /* these two are the source's */
	const struct catalog *catalog;
};

struct sink *breakdown_sink_new(struct breakdown *breakdown);
void breakdown_free(struct breakdown *breakdown);

/* Whether the part tells of the thread that made the call. */
bool breakdown_is_own(const struct breakdown *breakdown, const struct breakdown_row *row,
		      const struct wait_part *part);

#endif
