/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's table of sums in one session. Only that CPU writes to it, inside kt_cpu_enter(), and
 * readers map it read-only. Cells are only ever added.
 */
#ifndef KT_CORE_TABLE_H
#define KT_CORE_TABLE_H

#include <linux/hash.h>
#include <linux/minmax.h>

#include "uapi/ktrail.h"

/* Kept for the cells of keys that found no room: one for each step that a duration can have. */
#define KT_TABLE_RESERVE (64 * KTRAIL_STEPS * sizeof(struct ktrail_cell))

struct kt_table {
	struct ktrail_table *cells; /* NULL until the CPU has been online */
	u32 *index; /* offsets of cells, by hash */
	u32 shift;
	u32 size;
};

int kt_table_alloc(struct kt_table *table, u32 size);
void kt_table_free(struct kt_table *table);

struct ktrail_cell *kt_table_insert(struct kt_table *table, u32 *bucket, const u64 *key, u32 words);

/* For two more cells, whose keys have @size bytes together. */
static inline bool kt_table_has_room(const struct kt_table *table, u32 size)
{
	return table->cells->used + 2 * sizeof(struct ktrail_cell) + size <=
	       table->size - KT_TABLE_RESERVE;
}

static __always_inline u32 kt_table_step(u64 ns)
{
	const unsigned int shift = __fls(ns | KTRAIL_STEPS) - ilog2(KTRAIL_STEPS);

	return shift * KTRAIL_STEPS + (ns >> shift);
}

static __always_inline bool kt_table_matches(const struct ktrail_cell *cell, const u64 *key,
					     u32 words)
{
	const u64 *own = (const u64 *)&cell->key;
	u32 i;

	if (cell->size != offsetof(struct ktrail_cell, key) + words * sizeof(u64))
		return false;
	for (i = 0; i < words; i++) {
		if (own[i] != key[i])
			return false;
	}
	return true;
}

/* @key is a struct ktrail_key and its parts. */
static __always_inline struct ktrail_cell *kt_table_cell(struct kt_table *table, const u64 *key,
							 u32 words)
{
	struct ktrail_cell *cell;
	u32 i, at, *bucket;
	u64 hash = 0;

	for (i = 0; i < words; i++)
		hash = (ror64(hash, 32) ^ key[i]) * GOLDEN_RATIO_64;
	bucket = &table->index[hash >> table->shift];
	for (at = *bucket; likely(at); at = cell->next) {
		cell = (void *)table->cells + at;
		if (likely(kt_table_matches(cell, key, words)))
			return cell;
	}
	return kt_table_insert(table, bucket, key, words);
}

static __always_inline void kt_table_add(struct kt_table *table, const u64 *key, u32 words,
					 u64 weight)
{
	struct ktrail_cell *cell = kt_table_cell(table, key, words);

	if (unlikely(weight < cell->min))
		WRITE_ONCE(cell->min, weight);
	if (unlikely(weight > cell->max))
		WRITE_ONCE(cell->max, weight);
	WRITE_ONCE(cell->total, cell->total + weight);
	/* Pairs with the reader's acquire: what it counts is in the other fields. */
	smp_store_release(&cell->count, cell->count + 1);
}

#endif
