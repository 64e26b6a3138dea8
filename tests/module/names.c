// SPDX-License-Identifier: GPL-2.0
/* Functions whose symbols are hard to match: namesakes, compiler copies, cold parts, no hook site. */
#include "shapes.h"

static opaque u64 shape_namesake(u64 x)
{
	return x + 200;
}

opaque u64 call_namesakes(u64 x)
{
	u64 sum = call_first_namesake(x);

	return sum + shape_namesake(x);
}

/*
 * Not __cold, which the kernel may define away. Compilers leave a cold function without the alignment
 * that ftrace needs, and Clang without the padding that kCFI writes to. Only GCC splits functions.
 */
#ifdef CONFIG_CC_IS_GCC
#define rarely_called __attribute__((__cold__)) __aligned(16)
#else
#define rarely_called
#endif

static rarely_called opaque u64 shape_rare(u64 x)
{
	return x + 5;
}

/* GCC moves the branch that calls a cold function into shape_split.cold. */
opaque u64 shape_split(u64 rare)
{
	u64 sum = shape_leaf(rare);

	if (rare)
		sum += shape_rare(sum);
	return sum + shape_leaf(sum);
}

/* Compilers make copies as they see fit, so these get such symbols by decree. */
#define DEFINE_COPY(name, symbol, extra)        \
	static u64 name(u64 x) __asm__(symbol); \
	static opaque u64 name(u64 x)           \
	{                                       \
		return x + (extra);             \
	}

DEFINE_COPY(clone_isra, "shape_clone.isra.0", 1)
DEFINE_COPY(clone_constprop, "shape_clone.constprop.0", 2)
DEFINE_COPY(clone_part, "shape_clone.part.0", 3)
DEFINE_COPY(clone_both, "shape_clone.constprop.0.isra.0", 4)
DEFINE_COPY(clone_llvm, "shape_clone.llvm.123", 5)

/* Starts like the copies, but is another function. */
static opaque u64 shape_clone_other(u64 x)
{
	return x + 6;
}

/* x + 21 */
opaque u64 call_clones(u64 x)
{
	x = clone_llvm(clone_both(clone_part(clone_constprop(clone_isra(x)))));
	return no_tail_call(shape_clone_other(x));
}

static notrace opaque u64 shape_notrace(u64 x)
{
	return no_tail_call(shape_leaf(x));
}

static __always_inline u64 shape_inlined(u64 x)
{
	return no_tail_call(shape_notrace(x));
}

opaque u64 call_hidden(u64 x)
{
	return shape_inlined(x);
}
