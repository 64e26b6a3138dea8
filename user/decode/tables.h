/* SPDX-License-Identifier: GPL-2.0 */
/* Reads the module's tables of sums, and gives each cell's growth since the last reading. */
#ifndef DECODE_TABLES_H
#define DECODE_TABLES_H

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "ktrail.h"

struct table_reading {
	uint64_t count;
	uint64_t total;
};

struct sum_table {
	const struct ktrail_table *cells;
	uint32_t cpu;
	ARRAY(struct table_reading) last; /* by cell */
};

/* A zeroed one has no tables. */
struct tables {
	ARRAY(struct sum_table) all;
	uint32_t size; /* of each */
	uint64_t count; /* of all that has been gained */

	/* Where the current round is. */
	bool reading;
	size_t table;
	size_t cell;
	uint32_t offset;
};

struct cell_delta {
	const struct ktrail_cell *cell;
	uint32_t cpu;
	uint64_t count;
	uint64_t total;
};

/* The caller keeps owning the memory. */
void tables_add(struct tables *tables, const struct ktrail_table *cells, uint32_t cpu);
void tables_release(struct tables *tables);

void tables_begin_round(struct tables *tables);
/* The next cell that has grown; false once the round is over. */
bool tables_next(struct tables *tables, struct cell_delta *delta);

static inline size_t cell_key_size(const struct ktrail_cell *cell)
{
	return cell->size - offsetof(struct ktrail_cell, key);
}

/* Steps through the parts of a key of @size bytes: start with NULL, and stop at NULL. */
const struct ktrail_key_part *key_next_part(const struct ktrail_key *key, size_t size,
					    const struct ktrail_key_part *part);

#endif
