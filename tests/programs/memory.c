// SPDX-License-Identifier: GPL-2.0
/* memory SHAPE,...: takes known amounts of memory, each beneath a function of its own. */
#include <malloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "spin.h"

#define PAGE 4096
#define MAZE_DEPTH 14

static void *volatile kept;
static volatile size_t too_much = -1;

#define TAKER(name, call)     \
	FRAME void name(void) \
	{                     \
		kept = call;  \
	}

/* 1,000 times 4,096 bytes, of which 10 leak. */
FRAME void leaky(void)
{
	for (int i = 0; i < 1000; i++) {
		kept = malloc(PAGE);
		if (i % 100)
			free(kept);
	}
}

static void *aligned(size_t size)
{
	void *memory;

	return posix_memalign(&memory, 64, size) ? NULL : memory;
}

TAKER(by_malloc, malloc(101))
TAKER(by_calloc, calloc(10, 20))
TAKER(by_realloc, realloc(kept, 30000))
TAKER(by_first_realloc, realloc(NULL, 404))
TAKER(by_reallocarray, reallocarray(kept, 50, 1000))
TAKER(by_memalign, memalign(8, 606))
TAKER(by_aligned_alloc, aligned_alloc(64, 704))
TAKER(by_posix_memalign, aligned(808))
TAKER(by_valloc, valloc(909))
TAKER(by_strdup, strdup("ten bytes"))
TAKER(by_failing, malloc((size_t)1 << 50))
TAKER(by_wrapping, malloc(too_much))
TAKER(by_large_calloc, calloc(10, 1000))

/* The block outlives the realloc() that fails. */
FRAME void regrown(void)
{
	by_large_calloc();
	kept = realloc(kept, too_much / 4);
}

/* The two that are reallocated are the only ones that are freed. */
FRAME void family(void)
{
	by_malloc();
	by_calloc();
	by_realloc();
	by_first_realloc();
	by_reallocarray();
	by_memalign();
	by_aligned_alloc();
	by_posix_memalign();
	by_valloc();
	by_strdup();
	STAY();
}

static void *free_kept(void *memory)
{
	free(memory);
	return NULL;
}

/* Another thread frees it. */
FRAME void handed_over(void)
{
	pthread_t thread;

	by_malloc();
	pthread_create(&thread, NULL, free_kept, kept);
	pthread_join(thread, NULL);
}

TAKER(old, malloc(111))
TAKER(young, malloc(222))

FRAME void ages(void)
{
	old();
	sleep(2);
	young();
	STAY();
}

FRAME void grows(void)
{
	for (int i = 0; i < 10; i++)
		kept = sbrk(100000);
	kept = sbrk(-100000);
}

FRAME void maps(void)
{
	for (int i = 0; i < 10; i++)
		kept = mmap(NULL, 16L * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);
}

static FRAME void touch(volatile char *pages, int count)
{
	for (long i = 0; i < count; i++)
		pages[i * PAGE] = 1;
}

FRAME void touches(void)
{
	touch(NULL, 0); /* pages in its code */
	kept = mmap(NULL, 100L * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	madvise(kept, 100L * PAGE, MADV_NOHUGEPAGE);
	touch(kept, 100);
	STAY();
}

static void turn(unsigned int turns);

static FRAME void left(unsigned int turns)
{
	turn(turns);
	STAY();
}

static FRAME void right(unsigned int turns)
{
	turn(turns);
	STAY();
}

static FRAME void turn(unsigned int turns)
{
	if (turns == 1)
		kept = malloc(8);
	else
		(turns & 1 ? left : right)(turns >> 1);
	STAY();
}

/* 8 bytes each from 16,384 different stacks. */
FRAME void maze(void)
{
	for (unsigned int i = 0; i < 1 << MAZE_DEPTH; i++)
		turn(1 << MAZE_DEPTH | i);
}

#define SHAPE(name)         \
	{                   \
#name, name \
	}

static const struct {
	const char *name;
	void (*run)(void);
} shapes[] = {
	SHAPE(leaky), SHAPE(family),	  SHAPE(by_failing), SHAPE(handed_over),
	SHAPE(ages),  SHAPE(grows),	  SHAPE(maps),	     SHAPE(touches),
	SHAPE(maze),  SHAPE(by_wrapping), SHAPE(regrown),
};

int main(int argc, char **argv)
{
	for (char *name; argc > 1 && (name = strsep(&argv[1], ","));)
		for (size_t i = 0; i < sizeof(shapes) / sizeof(*shapes); i++)
			if (!strcmp(name, shapes[i].name))
				shapes[i].run();
	return 0;
}
