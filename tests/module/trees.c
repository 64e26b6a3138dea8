// SPDX-License-Identifier: GPL-2.0
/* Call trees that are slow, large or failing in known places. */
#include <linux/err.h>
#include <linux/errno.h>

#include "shapes.h"

/* stall { leaf, sleep, leaf }, with no sleep for 0 ms. */
opaque u64 shape_stall(u64 ms)
{
	u64 sum = shape_leaf(0);

	if (ms)
		shape_sleep(ms);
	return sum + shape_leaf(0);
}

/* crowd { count leaves, delay of 50 ms } */
opaque u64 shape_crowd(u64 count)
{
	u64 i;

	for (i = 0; i < count; i++)
		shape_leaf(i);
	shape_delay(50000000);
	return count;
}

static opaque void *shape_find(int error)
{
	shape_leaf(0);
	return ERR_PTR(-error);
}

static opaque int shape_claim(int error)
{
	return no_tail_call(PTR_ERR_OR_ZERO(shape_find(error)));
}

static opaque long shape_optional(void)
{
	return effectful(-EAGAIN);
}

static opaque int shape_complain(int error)
{
	return effectful(error);
}

/* Gets over one error, meets the given one in shape_find(), and passes it through a third call. */
static opaque int shape_probe(int error)
{
	int err;

	shape_leaf(0);
	shape_optional();
	err = shape_claim(error);
	return no_tail_call(err ? shape_complain(err) : 0);
}

static opaque int shape_step(int number)
{
	shape_leaf(0);
	return effectful(number);
}

/* Takes that many steps, gets over an error after every 100th, and then fails by itself. */
static opaque int shape_persist(int count)
{
	int i;

	for (i = 1; i <= count; i++) {
		shape_step(i);
		if (i % 100 == 0 && i < 1000)
			shape_optional();
	}
	return effectful(-EIO);
}

u64 call_persist(u64 count)
{
	return -shape_persist(count);
}

u64 call_probe(u64 error)
{
	return -shape_probe(error);
}
