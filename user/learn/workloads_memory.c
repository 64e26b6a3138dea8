// SPDX-License-Identifier: GPL-2.0
/* The programs of the lessons on memory. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/message.h"
#include "learn/workloads.h"

/* Fixed, so that the lesson can tell these faults from all others. */
#define READ_PAGE 0x200000000UL
#define WRITTEN_PAGE 0x200100000UL

static volatile char *map_page(unsigned long address)
{
	void *page = mmap((void *)address, 1, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	if (page == MAP_FAILED)
		die("cannot map a page at %#lx: %m", address);
	return page;
}

int workload_fault(void)
{
	volatile char *only_read = map_page(READ_PAGE), *written = map_page(WRITTEN_PAGE);
	char fresh, after_child;
	pid_t child;

	stay_on_this_cpu();
	take_name("fault-parent");
	fresh = *only_read;
	*written = 1;
	/* A new page waits in a list of its CPU's, which counts as a user. This empties the list. */
	madvise((void *)only_read, 1, MADV_COLD);
	child = fork();
	if (!child) {
		take_name("fault-child");
		*written = 2;
		_exit(0);
	}
	if (await_child(child))
		return -1;
	after_child = *written;
	*written = 3;
	take_name("ktrail");
	printf("a new page holds %d\nthe parent wrote 1, the child 2; the parent reads %d\n", fresh,
	       after_child);
	return 0;
}

static char *map_file(const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);
	void *page = fd < 0 ? MAP_FAILED : mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (page == MAP_FAILED)
		die("cannot map %s, which the set-up of the lesson 'reclaim' makes: %m", path);
	close(fd);
	return page;
}

/* Says where the page is afterwards. */
static const char *offer_page(char *page, const char *name)
{
	unsigned char resident;

	take_name(name);
	if (madvise(page, 1, MADV_PAGEOUT) || mincore(page, 1, &resident))
		die("cannot offer a page for reclaim: %m");
	take_name("ktrail");
	return resident & 1 ? "still in memory" : "gone";
}

int workload_reclaim(void)
{
	char *clean = map_file("disk/reclaim-clean"), *dirty = map_file("disk/reclaim-dirty");
	char letter;

	/* New pages wait in a list of their CPU's, and madvise() empties only its own CPU's. */
	stay_on_this_cpu();
	printf("the clean page starts with '%c'\n", *clean);
	printf("after reclaim it is %s\n", offer_page(clean, "reclaim-clean"));
	*dirty = '!';
	printf("after reclaim the dirty page is %s\n", offer_page(dirty, "reclaim-dirty"));
	take_name("reclaim-again");
	letter = *(volatile char *)clean;
	take_name("ktrail");
	printf("the clean page still starts with '%c'\n", letter);
	return 0;
}
