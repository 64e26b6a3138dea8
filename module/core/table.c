// SPDX-License-Identifier: GPL-2.0
/* Allocates a table of sums, adds its cells, and deals with a full one. */
#include <linux/vmalloc.h>

#include "core/clock.h"
#include "core/table.h"

static noinline struct ktrail_cell *overflow(struct kt_table *table, u32 step)
{
	const struct ktrail_key key __aligned(8) = { .step = step, .flags = KTRAIL_KEY_OVERFLOW };

	return kt_table_cell(table, (const u64 *)&key, sizeof(key) / sizeof(u64));
}

struct ktrail_cell *kt_table_insert(struct kt_table *table, u32 *bucket, const u64 *key, u32 words)
{
	const u32 size = offsetof(struct ktrail_cell, key) + words * sizeof(u64);
	const struct ktrail_key *head = (const void *)key;
	const u32 at = table->cells->used;
	struct ktrail_cell *cell = (void *)table->cells + at;

	BUILD_BUG_ON(KT_TABLE_RESERVE > KTRAIL_MIN_TABLE_SIZE / 2);
	if (at + size > table->size - KT_TABLE_RESERVE && !(head->flags & KTRAIL_KEY_OVERFLOW))
		return overflow(table, head->step);
	*cell = (struct ktrail_cell){
		.size = size, .next = *bucket, .time = kt_clock(), .min = U64_MAX
	};
	unsafe_memcpy(&cell->key, key, words * sizeof(u64), "the parts follow");
	*bucket = at;
	/* Pairs with the reader's acquire: it sees the cell whole. */
	smp_store_release(&table->cells->used, at + size);
	return cell;
}

/* Before the CPU writes to it. */
int kt_table_alloc(struct kt_table *table, u32 size)
{
	const u32 buckets = rounddown_pow_of_two(size / sizeof(struct ktrail_cell));
	struct ktrail_table *cells;

	if (table->cells)
		return 0;
	table->index = table->index ?: vzalloc(array_size(buckets, sizeof(*table->index)));
	cells = table->index ? vmalloc_user(size) : NULL;
	if (!cells)
		return -ENOMEM;
	cells->used = sizeof(*cells);
	table->shift = 64 - ilog2(buckets);
	table->size = size;
	/* Pairs with the address dependency of mmap(). */
	smp_store_release(&table->cells, cells);
	return 0;
}

void kt_table_free(struct kt_table *table)
{
	vfree(table->cells);
	vfree(table->index);
}
