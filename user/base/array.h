/* SPDX-License-Identifier: GPL-2.0 */
/* Growable arrays. A zeroed one is empty; growing moves the items; macros reread the array. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "base/macros.h"

#define ARRAY(type)              \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* Owns its strings. */
typedef ARRAY(char *) string_array;
typedef ARRAY(uint32_t) u32_array;

/* Makes room for `total` items in all. */
#define array_reserve(array, total)                                                       \
	((void)(unlikely((total) > (array)->capacity) &&                                  \
		((array)->items = array_grow((array)->items, &(array)->capacity, (total), \
					     sizeof(*(array)->items)))))

/* Appends an item, which may be a compound literal. */
#define array_push(array, ...)                                \
	do {                                                  \
		array_reserve(array, (array)->count + 1);     \
		(array)->items[(array)->count] = __VA_ARGS__; \
		(array)->count++;                             \
	} while (0)

/* The address of an item, after appending zeroed ones if the array is too short: a map by id. */
#define array_slot(array, index)                                                        \
	((void)(unlikely((size_t)(index) >= (array)->count) &&                          \
		((array)->items = array_extend((array)->items, &(array)->count,         \
					       &(array)->capacity, (size_t)(index) + 1, \
					       sizeof(*(array)->items)))),              \
	 &(array)->items[index])

#define array_last(array) (&(array)->items[(array)->count - 1])

#define array_sort(array, compare)                                                               \
	do {                                                                                     \
		if ((array)->count > 1)                                                          \
			qsort((array)->items, (array)->count, sizeof(*(array)->items), compare); \
	} while (0)

#define array_free(array)                             \
	(free((array)->items), (array)->items = NULL, \
	 (void)((array)->count = (array)->capacity = 0))

void string_array_free(string_array *strings);
bool u32_array_has(const u32_array *array, uint32_t value);

/* For the macros above. */
void *array_grow(void *items, size_t *capacity, size_t total, size_t size);
void *array_extend(void *items, size_t *count, size_t *capacity, size_t total, size_t size);

#endif
