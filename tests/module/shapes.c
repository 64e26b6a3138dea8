// SPDX-License-Identifier: GPL-2.0
/* Functions whose calls, results and durations are known in advance. */
#include <linux/kernel.h>
#include <linux/ktime.h>
#include <linux/sched.h>
#include <linux/seq_file.h>
#include <linux/stacktrace.h>
#include <linux/wait.h>

#include "shapes.h"
#include "timer.h"

opaque u64 shape_leaf(u64 x)
{
	return 3 * x + 1;
}

static opaque u64 shape_middle(u64 x)
{
	return no_tail_call(shape_leaf(x));
}

/* outer { middle { leaf } middle { leaf } leaf } = 9x + 12 */
opaque u64 shape_outer(u64 x)
{
	u64 sum = shape_middle(x);

	sum += shape_middle(x + 1);
	return sum + shape_leaf(x + 2);
}

/* Makes `depth` calls in all, one inside the other, and returns that number. */
opaque u64 shape_recurse(u64 depth)
{
	return depth > 1 ? no_tail_call(shape_recurse(depth - 1)) + 1 : 1;
}

/* Jumps to shape_leaf, so that the two share a return address. */
opaque u64 shape_tail(u64 x)
{
	return shape_leaf(x + 1);
}

/* Spins for at least `ns`, and returns how long it really was. */
opaque u64 shape_delay(u64 ns)
{
	u64 start = ktime_get_mono_fast_ns(), spent;

	do
		spent = ktime_get_mono_fast_ns() - start;
	while (spent < ns);
	return spent;
}

/* Sleeps for at least `ms`, and returns how many nanoseconds it really was. */
opaque u64 shape_sleep(u64 ms)
{
	return sleep_at_least(ms);
}

static DECLARE_WAIT_QUEUE_HEAD(gate);
static atomic_t releases, waiters;

/* Sleeps until the next release or a signal, then returns x + 1. */
opaque u64 shape_wait(u64 x)
{
	int seen = atomic_read(&releases);

	atomic_inc_return(&waiters);
	wait_event_interruptible(gate, atomic_read(&releases) != seen);
	atomic_dec(&waiters);
	return x + 1;
}

opaque u64 shape_tail_wait(u64 x)
{
	return shape_wait(x);
}

u64 call_release(u64 unused)
{
	atomic_inc(&releases);
	wake_up_all(&gate);
	return 0;
}

u64 call_waiters(u64 unused)
{
	return atomic_read(&waiters);
}

static unsigned long saved_stack[256];
static unsigned int saved_frames;

/* Saves its callers as the kernel's own unwinder sees them, for /proc/ktrail-test-stack. */
opaque u64 shape_stack(u64 x)
{
	saved_frames = stack_trace_save(saved_stack, ARRAY_SIZE(saved_stack), 1);
	return saved_frames;
}

int show_saved_stack(struct seq_file *file, void *unused)
{
	unsigned int i;

	for (i = 0; i < saved_frames; i++)
		seq_printf(file, "%pB\n", (void *)saved_stack[i]);
	return 0;
}

/* Each argument has its own weight, so that one lost or swapped changes the result. */
static opaque u64 shape_ten(u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g, u64 h, u64 i, u64 j)
{
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j;
}

/* 55x + 330 */
u64 call_ten(u64 x)
{
	return shape_ten(x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7, x + 8, x + 9);
}

static opaque u64 shape_varargs(int count, ...)
{
	va_list args;
	u64 sum = 0;
	int i;

	va_start(args, count);
	for (i = 1; i <= count; i++)
		sum += i * va_arg(args, u64);
	va_end(args);
	return sum;
}

/* 36x + 168 */
u64 call_varargs(u64 x)
{
	return shape_varargs(8, x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7);
}

static opaque unsigned __int128 shape_wide(u64 x)
{
	return (unsigned __int128)(x + 7) << 64 | (x + 1);
}

/* 1000 times the high half plus the low half: 1001x + 7001 */
u64 call_wide(u64 x)
{
	unsigned __int128 wide = shape_wide(x);

	return 1000 * (u64)(wide >> 64) + (u64)wide;
}

/* names.c has another function of this name. */
static opaque u64 shape_namesake(u64 x)
{
	return x + 100;
}

opaque u64 call_first_namesake(u64 x)
{
	return no_tail_call(shape_namesake(x));
}
