// SPDX-License-Identifier: GPL-2.0
/* Reads the module's tables of sums, and gives each cell's growth since the last reading. */
#include "decode/tables.h"

void tables_add(struct tables *tables, const struct ktrail_table *cells, uint32_t cpu)
{
	array_push(&tables->all, (struct sum_table){ .cells = cells, .cpu = cpu });
}

void tables_release(struct tables *tables)
{
	for (size_t i = 0; i < tables->all.count; i++)
		array_free(&tables->all.items[i].last);
	array_free(&tables->all);
}

static void begin_table(struct tables *tables, size_t index)
{
	tables->table = index;
	tables->cell = 0;
	tables->offset = sizeof(struct ktrail_table);
	tables->reading = index < tables->all.count;
}

void tables_begin_round(struct tables *tables)
{
	begin_table(tables, 0);
}

/* The module adds to the total before the count, so a total may be ahead until the next round. */
static bool read_cell(struct sum_table *table, size_t index, const struct ktrail_cell *cell,
		      struct cell_delta *delta)
{
	struct table_reading *last = array_slot(&table->last, index);
	uint64_t count = __atomic_load_n(&cell->count, __ATOMIC_ACQUIRE);
	uint64_t total = __atomic_load_n(&cell->total, __ATOMIC_RELAXED);

	if (count == last->count)
		return false;
	*delta = (struct cell_delta){ cell, table->cpu, count - last->count, total - last->total };
	*last = (struct table_reading){ count, total };
	return true;
}

bool tables_next(struct tables *tables, struct cell_delta *delta)
{
	while (tables->reading) {
		struct sum_table *table = &tables->all.items[tables->table];
		const struct ktrail_cell *cell = (void *)((char *)table->cells + tables->offset);

		if (tables->offset >= __atomic_load_n(&table->cells->used, __ATOMIC_ACQUIRE)) {
			begin_table(tables, tables->table + 1);
			continue;
		}
		tables->offset += cell->size;
		if (read_cell(table, tables->cell++, cell, delta)) {
			tables->count += delta->count;
			return true;
		}
	}
	return false;
}

const struct ktrail_key_part *key_next_part(const struct ktrail_key *key, size_t size,
					    const struct ktrail_key_part *part)
{
	size_t at = sizeof(*key);

	if (part)
		at = (const char *)part - (const char *)key + KTRAIL_KEY_PART_SIZE(part->size);
	if (at + sizeof(*part) > size)
		return NULL;
	part = (const void *)((const char *)key + at);
	return part->size <= size - at - sizeof(*part) ? part : NULL;
}
