// SPDX-License-Identifier: GPL-2.0
/* Takes known amounts of the kernel's memory, once, when anything is written to its parameter. */
#include <linux/completion.h>
#include <linux/gfp.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "shapes.h"
#include "timer.h"

#define OBJECTS 1000
#define OBJECT_SIZE 4096
#define LEAK_EVERY 100
#define BLOCKS 5
#define BLOCK_ORDER 1
#define LARGE_SIZE 65536

static void *objects[OBJECTS];
static unsigned long blocks[BLOCKS];
static void *large;
static struct hrtimer timer;
static DECLARE_COMPLETION(freed);

static opaque void memory_objects(void)
{
	unsigned int i;

	for (i = 0; i < OBJECTS; i++)
		objects[i] = kmalloc(OBJECT_SIZE, GFP_KERNEL);
}

static opaque void memory_pages(void)
{
	unsigned int i;

	for (i = 0; i < BLOCKS; i++)
		blocks[i] = __get_free_pages(GFP_KERNEL, BLOCK_ORDER);
}

/* Too large for a slab, so kmalloc() gets it from the page allocator. */
static opaque void memory_large(void)
{
	large = kmalloc(LARGE_SIZE, GFP_KERNEL);
}

static void free_memory(bool all)
{
	unsigned int i;

	for (i = 0; i < OBJECTS; i++) {
		if (all || i % LEAK_EVERY) {
			kfree(objects[i]);
			objects[i] = NULL;
		}
	}
	for (i = all ? 0 : 1; i < BLOCKS; i++) {
		free_pages(blocks[i], BLOCK_ORDER);
		blocks[i] = 0;
	}
	kfree(large);
	large = NULL;
}

/* Leaves ten objects and one block. */
static enum hrtimer_restart free_in_softirq(struct hrtimer *unused)
{
	free_memory(false);
	complete(&freed);
	return HRTIMER_NORESTART;
}

static int take(const char *value, const struct kernel_param *parameter)
{
	if (objects[0])
		return -EBUSY;
	memory_objects();
	memory_pages();
	memory_large();
	timer_prepare(&timer, free_in_softirq, HRTIMER_MODE_REL_SOFT);
	hrtimer_start(&timer, NSEC_PER_MSEC, HRTIMER_MODE_REL_SOFT);
	wait_for_completion(&freed);
	hrtimer_cancel(&timer);
	return 0;
}

static const struct kernel_param_ops take_ops = { .set = take };
module_param_cb(take, &take_ops, NULL, 0200);

static int __init memory_init(void)
{
	return 0;
}

static void __exit memory_exit(void)
{
	free_memory(true);
}

module_init(memory_init);
module_exit(memory_exit);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Allocations of known size, for ktrail's tests");
