// SPDX-License-Identifier: GPL-2.0
/*
 * ktrail_values: functions of known prototypes. Writing anything to the `call` parameter calls
 * them with known arguments, beneath values_call. Loading calls value_probe, which fails.
 */
#include <linux/err.h>
#include <linux/module.h>
#include <linux/string.h>

#include "values.h"

/* An address that no page can have. */
#define WILD ((void *)0xdead000000000100UL)

enum colour {
	COLOUR_NONE = -1,
	COLOUR_RED,
	COLOUR_BLUE = 7,
};

struct point {
	int x;
	int y;
};

struct pair {
	long first;
	long second;
};

struct triple {
	long a;
	long b;
	long c;
};

struct gadget {
	int id;
	unsigned int ready : 1;
	int tilt : 5;
	unsigned int serial : 20;
	enum colour colour;
	union {
		u32 word;
		struct {
			u16 low;
			u16 high;
		};
	};
	char tag[4];
	const char *label;
	short grid[2][3];
	struct point corners[2];
	struct gadget *next;
	int (*alike)(int count);
	void (*release)(const void *memory);
};

static opaque int value_alike(int count)
{
	return count;
}

static opaque int value_namesake(int height)
{
	return height;
}

static opaque bool value_integers(s8 tiny, u16 small, int plain, unsigned int big, long wide,
				  u64 huge)
{
	return true;
}

static opaque enum colour value_kinds(enum colour known, enum colour odd, bool flag, char letter,
				      int err, int offset)
{
	return COLOUR_BLUE;
}

static opaque void value_strings(const char *text, const char *none, const char *wild,
				 const char *endless, const char *failed, char *word)
{
}

static opaque void value_data(const char *buf, size_t count, char *scrap)
{
}

static opaque ssize_t value_fill(char *buf, size_t size)
{
	memset(buf, '#', size);
	memcpy(buf, "filled", 6);
	return 6;
}

static opaque long value_ten(long a, int b, long c, int d, long e, int f, short g, const char *h,
			     int i, long j)
{
	return a + j;
}

static opaque struct pair value_small(struct point point, struct pair pair, int after)
{
	return (struct pair){ pair.second, after };
}

/* The result's address takes a register, and `pair` no longer fits in those that are left. */
static opaque struct triple value_large(int a, struct triple triple, int b, int c, int d,
					struct pair pair, int last)
{
	return (struct triple){ triple.c, pair.first, last };
}

/* `far` lies on the stack, after a gap that aligns it. */
static opaque __int128 value_wide(__int128 near, int a, int b, int c, int d, int e, __int128 far)
{
	return -far;
}

static opaque int value_variadic(const char *format, ...)
{
	return 0;
}

static opaque int value_gadget(struct gadget *gadget, int index)
{
	return ++gadget->id;
}

static opaque void *value_pointer(long error)
{
	return ERR_PTR(error);
}

static opaque short value_short(short result)
{
	return result;
}

static opaque long value_long(long result)
{
	return result;
}

/* Leaves what looks like an error in the result register. */
static opaque void value_void(void)
{
	value_long(-ENOMEM);
	barrier();
}

static long value_copy(long first, long second) __asm__("value_copy.isra.0");
static opaque long value_copy(long first, long second)
{
	return first - second;
}

static opaque int value_clock(void)
{
	return -EPROBE_DEFER;
}

static opaque int value_probe(const char *name)
{
	value_alike(0);
	return no_tail_call(value_clock());
}

static void call_scalars(void)
{
	value_integers(-128, 65535, -5, 4000000000U, -5000000000L, U64_MAX);
	value_kinds(COLOUR_NONE, 3, true, 'k', -ENOENT, -2);
	value_ten(1, -2, 3, -4, 5, -6, -7, "eight", -9, 10);
	value_variadic("%d %s", 5, "six");
	value_pointer(0);
	value_pointer(-ENOENT);
	value_short(-EIO);
	value_long(0xfffffffeL);
	value_void();
	value_copy(3, 5);
	value_namesake(11);
	value_alike(1);
	call_other_namesakes();
}

static void call_strings(void)
{
	static char endless[2000], word[] = "word", scrap[] = "\x01\xfe";
	char room[16] = "stale";

	memset(endless, 'e', sizeof(endless) - 1);
	value_strings("a \"b\"\n", NULL, WILD, endless, ERR_PTR(-EFAULT), word);
	value_data("0123456789", 4, scrap);
	value_data("a\0b", 3, scrap);
	value_fill(room, sizeof(room));
}

static void call_structs(void)
{
	struct gadget last = { .id = 2, .label = "last", .next = WILD };
	struct gadget first = {
		.id = 1,
		.ready = 1,
		.tilt = -3,
		.serial = 1000000,
		.colour = COLOUR_BLUE,
		.word = 0x20001,
		.tag = { 'f', 'u', 'l', 'l' },
		.label = "first",
		.grid = { { 1, 2, 3 }, { 4, 5, -6 } },
		.corners = { { 10, 11 }, { 12, 13 } },
		.next = &last,
		.alike = value_alike,
		.release = kfree_const,
	};

	value_small((struct point){ 1, -2 }, (struct pair){ 3, 4 }, 5);
	value_large(1, (struct triple){ 2, 3, 4 }, 5, 6, 7, (struct pair){ 8, 9 }, 10);
	value_wide(-1, 2, 3, 4, 5, 6, (__int128)1 << 100);
	value_gadget(&first, 1);
	value_gadget(&last, 0);
	value_gadget(&last, 0);
}

static opaque int values_call(const char *text, const struct kernel_param *param)
{
	call_scalars();
	call_strings();
	call_structs();
	return 0;
}

static const struct kernel_param_ops call_ops = { .set = values_call };
module_param_cb(call, &call_ops, NULL, 0200);

static int __init values_init(void)
{
	value_probe("gadget0");
	return 0;
}

static void __exit values_exit(void)
{
}

module_init(values_init);
module_exit(values_exit);
MODULE_LICENSE("GPL");
MODULE_DESCRIPTION("Functions of known prototypes, for ktrail's tests");
