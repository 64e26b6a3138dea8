// SPDX-License-Identifier: GPL-2.0
/* Functions that have the kernel take a stack trace, in each of the ways that it has. */
#include <linux/mutex.h>
#include <linux/printk.h>
#include <linux/slab.h>

#include "shapes.h"

opaque u64 shape_dump(u64 unused)
{
	dump_stack();
	return effectful(0);
}

opaque u64 shape_warn(u64 unused)
{
	return WARN_ON(true);
}

static opaque u64 shape_crash(const u64 *nowhere)
{
	return READ_ONCE(*nowhere);
}

opaque u64 shape_oops(u64 address)
{
	return no_tail_call(shape_crash((const u64 *)address));
}

/* Takes two locks, in an order that depends on the argument. */
opaque u64 shape_locks(u64 order)
{
	static DEFINE_MUTEX(one);
	static DEFINE_MUTEX(other);
	struct mutex *first = order ? &one : &other, *second = order ? &other : &one;

	mutex_lock(first);
	mutex_lock(second);
	mutex_unlock(second);
	mutex_unlock(first);
	return 0;
}

/* Allocates, frees, and reads what it has freed. Only for a kernel with KASAN. */
opaque u64 shape_use_freed(u64 unused)
{
	u64 *memory = IS_ENABLED(CONFIG_KASAN) ? kzalloc(sizeof(*memory), GFP_KERNEL) : NULL;
	u64 *copy = memory;

	OPTIMIZER_HIDE_VAR(copy);
	kfree(memory);
	return copy ? READ_ONCE(*copy) : 0;
}

/* Returns its own return address. */
opaque u64 shape_caller(u64 unused)
{
	return _RET_IP_;
}
