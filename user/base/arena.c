// SPDX-License-Identifier: GPL-2.0
/* Many small allocations that are freed together. */
#include "base/arena.h"

#include <stdint.h>

#include "base/alloc.h"

#define FIRST_BLOCK 4096
#define LARGEST_BLOCK (16 * (size_t)HUGE_PAGE)
#define GROWTH 4

void *arena_take(struct arena *arena, size_t size)
{
	size = roundup(MAX(size, 1), sizeof(uint64_t));
	if (size > arena->size - arena->used) {
		arena->size = MAX(MIN(arena->size * GROWTH, LARGEST_BLOCK), MAX(size, FIRST_BLOCK));
		arena->used = 0;
		array_push(&arena->blocks, xreallocarray(NULL, arena->size, 1));
	}
	arena->used += size;
	return *array_last(&arena->blocks) + arena->used - size;
}

void arena_free(struct arena *arena)
{
	for (size_t i = 0; i < arena->blocks.count; i++)
		free(arena->blocks.items[i]);
	array_free(&arena->blocks);
	arena->size = arena->used = 0;
}
