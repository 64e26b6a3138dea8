/* SPDX-License-Identifier: GPL-2.0 */
/* Searches arrays whose items begin with a range of addresses. */
#ifndef ELF_SPAN_H
#define ELF_SPAN_H

#include <stddef.h>
#include <stdint.h>

struct span {
	uint64_t start;
	uint64_t end;
};

static inline int span_compare(const void *left, const void *right)
{
	const struct span *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

static inline void *span_search(void *items, size_t count, size_t size, uint64_t address)
{
	struct span *found = NULL;

	for (size_t low = 0, high = count; low < high;) {
		size_t middle = low + (high - low) / 2;
		struct span *span = (struct span *)((char *)items + middle * size);

		if (span->start <= address) {
			found = span;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return found && address < found->end ? found : NULL;
}

/* In a sorted array: the last item that starts at or before the address, if it holds it. */
#define span_find(array, address) \
	span_search((array)->items, (array)->count, sizeof(*(array)->items), address)

#endif
