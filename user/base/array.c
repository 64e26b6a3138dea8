// SPDX-License-Identifier: GPL-2.0
/* Growable arrays. */
#include "base/array.h"

#include <string.h>

#include "base/alloc.h"

void *array_grow(void *items, size_t *capacity, size_t total, size_t size)
{
	*capacity = MAX(total, MAX(*capacity * 2, 4));
	return xreallocarray(items, *capacity, size);
}

void *array_extend(void *items, size_t *count, size_t *capacity, size_t total, size_t size)
{
	if (total > *capacity)
		items = array_grow(items, capacity, total, size);
	memset((char *)items + *count * size, 0, (total - *count) * size);
	*count = total;
	return items;
}

void string_array_free(string_array *strings)
{
	for (size_t i = 0; i < strings->count; i++)
		free(strings->items[i]);
	array_free(strings);
}

bool u32_array_has(const u32_array *array, uint32_t value)
{
	for (size_t i = 0; i < array->count; i++)
		if (array->items[i] == value)
			return true;
	return false;
}
