// SPDX-License-Identifier: GPL-2.0
/* Tracks the allocations that have not been freed yet, to report leaks. */
#include "capture/profile/live_allocs.h"

void live_allocs_add(struct live_allocs *live_allocs, uint64_t owner, uint64_t address,
		     const struct event *sample)
{
	struct map *addresses;
	uint32_t id;

	if (!map_get(&live_allocs->by_owner, owner)) {
		array_push(&live_allocs->by_address, (struct map){ 0 });
		map_set(&live_allocs->by_owner, owner, live_allocs->by_address.count);
	}
	addresses = &live_allocs->by_address.items[map_get(&live_allocs->by_owner, owner) - 1];
	/* An address that is handed out again has been freed, even if that went unseen. */
	id = map_get(addresses, address);
	if (!id)
		id = live_allocs->vacant.count ?
			     live_allocs->vacant.items[--live_allocs->vacant.count] :
			     live_allocs->entries.count + 1;
	*array_slot(&live_allocs->entries, id - 1) = *sample;
	map_set(addresses, address, id);
}

const struct event *live_allocs_find(const struct live_allocs *live_allocs, uint64_t owner,
				     uint64_t address)
{
	uint32_t addresses = map_get(&live_allocs->by_owner, owner);
	uint32_t id = addresses ? map_get(&live_allocs->by_address.items[addresses - 1], address) :
				  0;

	return id ? &live_allocs->entries.items[id - 1] : NULL;
}

void live_allocs_remove(struct live_allocs *live_allocs, uint64_t owner, uint64_t address)
{
	uint32_t addresses = map_get(&live_allocs->by_owner, owner);
	uint32_t id = addresses ? map_get(&live_allocs->by_address.items[addresses - 1], address) :
				  0;

	if (!id)
		return;
	map_remove(&live_allocs->by_address.items[addresses - 1], address);
	live_allocs->entries.items[id - 1].count = 0;
	array_push(&live_allocs->vacant, id);
}

static int compare_times(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	return (a->time > b->time) - (a->time < b->time);
}

void live_allocs_close(struct live_allocs *live_allocs, uint64_t until)
{
	size_t count = 0;

	for (size_t i = 0; i < live_allocs->entries.count; i++)
		if (live_allocs->entries.items[i].count &&
		    live_allocs->entries.items[i].time <= until)
			live_allocs->entries.items[count++] = live_allocs->entries.items[i];
	live_allocs->entries.count = count;
	array_sort(&live_allocs->entries, compare_times);
}

void live_allocs_release(struct live_allocs *live_allocs)
{
	for (size_t i = 0; i < live_allocs->by_address.count; i++)
		map_free(&live_allocs->by_address.items[i]);
	array_free(&live_allocs->by_address);
	array_free(&live_allocs->entries);
	array_free(&live_allocs->vacant);
	map_free(&live_allocs->by_owner);
}
