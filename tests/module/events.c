// SPDX-License-Identifier: GPL-2.0
/* Fires the test module's tracepoints, and makes objects of a struct of its own. */
#include <linux/slab.h>

#include "shapes.h"

#define CREATE_TRACE_POINTS
#include "events.h"

opaque u64 event_begin(u64 key)
{
	trace_test_begin(key, -3, __builtin_return_address(0));
	return effectful(key);
}

opaque u64 event_end(u64 key)
{
	trace_test_end(key, 4, NULL);
	return effectful(key);
}

/* pair { begin, leaf, end } */
opaque u64 event_pair(u64 key)
{
	event_begin(key);
	shape_leaf(key);
	return no_tail_call(event_end(key));
}

opaque u64 event_ten(u64 x)
{
	trace_test_ten(x, 2, 3, 4, 5, 6, 7, 8, 9, "ten");
	return effectful(x);
}

struct test_part {
	u64 serial;
	u64 uses;
};

/* The part does not start where its memory does. */
struct test_whole {
	u64 before[5];
	struct test_part part;
};

static opaque void part_use(int times, struct test_part *part)
{
	part->uses += times;
}

static opaque void part_finish(struct test_part *part)
{
	part->serial = 0;
	part_use(1, part);
	barrier();
}

/* Each has its number as its serial until it is finished. Returns how many reused an address. */
u64 call_parts(u64 count)
{
	unsigned long last = 0;
	u64 i, reused = 0;

	for (i = 1; i <= count; i++) {
		struct test_whole *whole = kzalloc(sizeof(*whole), GFP_KERNEL);

		if (!whole)
			break;
		whole->part.serial = i;
		part_use(2, &whole->part);
		part_finish(&whole->part);
		reused += last == (unsigned long)whole;
		last = (unsigned long)whole;
		kfree(whole);
	}
	return reused;
}
