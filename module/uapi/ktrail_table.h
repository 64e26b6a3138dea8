/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/* The tables in which latencies and profiles are summed. */
#ifndef _UAPI_KTRAIL_TABLE_H
#define _UAPI_KTRAIL_TABLE_H

#include <linux/types.h>

#include "ktrail_ring.h"

/*
 * A table is a series of cells, each the sum of all that had one key on one CPU. Cells are only
 * added, and only grow. Load `used`, and a cell's count, with acquire.
 */
struct ktrail_table {
	__u32 used; /* bytes, this head included */
	__u32 reserved[15];
};

#define KTRAIL_BY_STACK 1
#define KTRAIL_BY_PID 2
#define KTRAIL_BY_COMM 4
#define KTRAIL_BY_ALL 7

/* Durations share a cell only if they lie in the same one of this many steps of a power of two. */
#define KTRAIL_STEPS 32

#define KTRAIL_KEY_OVERFLOW 1 /* the table was full, so all but the step is left out */
#define KTRAIL_KEY_PAGES 2 /* from the page allocator */
#define KTRAIL_KEY_FREE 4 /* a sample that says no more than that its address was freed */
#define KTRAIL_KEY_KEPT 8 /* likewise, that its thread's latest free is undone: realloc() failed */
#define KTRAIL_KEY_RUNNABLE 16 /* a cell of the time that its waits spent on a run queue */
#define KTRAIL_KEY_CONTINUED 32 /* likewise, and another cell counts the same waits */
#define KTRAIL_KEY_RECLAIMABLE 64 /* pages that the kernel can move or take back */

/* What was not asked for is 0. */
struct ktrail_key {
	__u32 label;
	__u16 step;
	__u16 flags;
	__u32 stack;
	__u32 pid;
};

enum ktrail_key_kind {
	KTRAIL_KEY_COMM,
	KTRAIL_KEY_ENTRY_VALUES, /* a tag and values, as in struct ktrail_values_record */
	KTRAIL_KEY_RETURN_VALUES,
	KTRAIL_KEY_USER_STACK, /* struct ktrail_user_stack */
	KTRAIL_KEY_TASK, /* struct ktrail_task_stacks */
	KTRAIL_KEY_WAKER, /* likewise; a user stack after it is the waker's */
};

struct ktrail_task_stacks {
	__u32 pid;
	__u32 tid;
	__u32 stack;
	__u32 context;
	char comm[KTRAIL_COMM_LEN];
};

struct ktrail_key_part {
	__u32 kind;
	__u32 size;
	__u8 bytes[];
};

#define KTRAIL_KEY_PART_SIZE(size) (sizeof(struct ktrail_key_part) + (((size) + 7) & ~7U))

struct ktrail_cell {
	__u32 size; /* bytes, all included */
	__u32 next; /* the module's own */
	__u64 time; /* when it was made */
	__u64 count;
	__u64 total;
	__u64 min;
	__u64 max;
	struct ktrail_key key; /* parts follow */
};

#endif
