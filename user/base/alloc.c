// SPDX-License-Identifier: GPL-2.0
/* Allocation that exits when memory runs out. */
#include "base/alloc.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/message.h"

#define PLENTY (64 << 20)

/* Not die(), which allocates. */
static void *checked(void *memory)
{
	if (!memory) {
		fputs("ktrail: error: out of memory\n", stderr);
		exit(failure_status());
	}
	return memory;
}

/*
 * Large tables are read at random, and page faults and TLB misses were a third of the time to build
 * one. The advice covers whole pages, as a mapping that it split could not be grown in place.
 */
static void *with_huge_pages(void *memory, size_t size)
{
	size_t before;

	if (size < HUGE_PAGE)
		return memory;
	before = (uintptr_t)memory % getpagesize();
	madvise((char *)memory - before, before + malloc_usable_size(memory), MADV_HUGEPAGE);
	return memory;
}

void alloc_expect_plenty(void)
{
	static bool done;
	char *start = sbrk(0);
	void *volatile block;

	if (done)
		return;
	done = true;
	/* Tables that double would each get a fresh mapping, and fault it in page by page. */
	mallopt(M_MMAP_THRESHOLD, PLENTY / 2);
	mallopt(M_TRIM_THRESHOLD, 2 * PLENTY);
	/* Extends the heap, so that there is something to advise on. */
	block = malloc(PLENTY / 2 - HUGE_PAGE);
	free(block);
	start -= (uintptr_t)start % getpagesize();
	madvise(start, (char *)sbrk(0) - start, MADV_HUGEPAGE);
}

void *xmalloc(size_t size)
{
	return checked(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size)
{
	return with_huge_pages(checked(calloc(MAX(count, 1), size)), count * size);
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
	return with_huge_pages(checked(reallocarray(memory, MAX(count, 1), size)), count * size);
}

void *xmemdup(const void *memory, size_t size)
{
	void *copy = xmalloc(size);

	return size ? memcpy(copy, memory, size) : copy;
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t limit)
{
	return checked(strndup(text, limit));
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return checked(text);
}
