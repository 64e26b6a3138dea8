/* SPDX-License-Identifier: GPL-2.0 */
/* Searches arrays whose items begin with a range of addresses. */
#ifndef ELF_ADDR_RANGE_H
#define ELF_ADDR_RANGE_H

#include <stddef.h>
#include <stdint.h>

struct addr_range {
	uint64_t start;
	uint64_t end;
};

static inline int addr_range_compare(const void *left, const void *right)
{
	const struct addr_range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static inline void *addr_range_search(void *items, size_t count, size_t size, uint64_t address)
{
	struct addr_range *found = NULL;

	for (size_t low = 0, high = count; low < high;) {
		size_t middle = low + (high - low) / 2;
		struct addr_range *range = (struct addr_range *)((char *)items + middle * size);

		if (range->start <= address) {
			found = range;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return found && address < found->end ? found : NULL;
}

/* In a sorted array: the last item that starts at or before the address, if it holds it. */
#define addr_range_find(array, address) \
	addr_range_search((array)->items, (array)->count, sizeof(*(array)->items), address)

#endif
