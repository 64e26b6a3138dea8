// SPDX-License-Identifier: GPL-2.0
/* The allocations that have not been freed yet. */
#include "capture/profile/ledger.h"

void ledger_add(struct ledger *ledger, uint64_t owner, uint64_t address, const struct event *sample)
{
	struct map *book;
	uint32_t id;

	if (!map_get(&ledger->by_owner, owner)) {
		array_push(&ledger->books, (struct map){ 0 });
		map_set(&ledger->by_owner, owner, ledger->books.count);
	}
	book = &ledger->books.items[map_get(&ledger->by_owner, owner) - 1];
	/* An address that is handed out again has been freed, even if that went unseen. */
	id = map_get(book, address);
	if (!id)
		id = ledger->vacant.count ? ledger->vacant.items[--ledger->vacant.count] :
					    ledger->entries.count + 1;
	*array_slot(&ledger->entries, id - 1) = *sample;
	map_set(book, address, id);
}

const struct event *ledger_find(const struct ledger *ledger, uint64_t owner, uint64_t address)
{
	uint32_t book = map_get(&ledger->by_owner, owner);
	uint32_t id = book ? map_get(&ledger->books.items[book - 1], address) : 0;

	return id ? &ledger->entries.items[id - 1] : NULL;
}

void ledger_remove(struct ledger *ledger, uint64_t owner, uint64_t address)
{
	uint32_t book = map_get(&ledger->by_owner, owner);
	uint32_t id = book ? map_get(&ledger->books.items[book - 1], address) : 0;

	if (!id)
		return;
	map_remove(&ledger->books.items[book - 1], address);
	ledger->entries.items[id - 1].count = 0;
	array_push(&ledger->vacant, id);
}

static int compare_times(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

void ledger_close(struct ledger *ledger, uint64_t until)
{
	size_t count = 0;

	for (size_t i = 0; i < ledger->entries.count; i++)
		if (ledger->entries.items[i].count && ledger->entries.items[i].time <= until)
			ledger->entries.items[count++] = ledger->entries.items[i];
	ledger->entries.count = count;
	array_sort(&ledger->entries, compare_times);
}

void ledger_release(struct ledger *ledger)
{
	for (size_t i = 0; i < ledger->books.count; i++)
		map_free(&ledger->books.items[i]);
	array_free(&ledger->books);
	array_free(&ledger->entries);
	array_free(&ledger->vacant);
	map_free(&ledger->by_owner);
}
