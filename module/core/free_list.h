/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stack of free things, by their numbers, which needs no lock and so is safe in an NMI. Its word
 * has the top one's number, or 0, below a count of changes that makes a stale cmpxchg fail.
 */
#ifndef KT_CORE_FREE_LIST_H
#define KT_CORE_FREE_LIST_H

#include <linux/atomic.h>
#include <linux/kernel.h>

static __always_inline bool kt_free_list_set(atomic64_t *list, s64 *old, u32 top)
{
	return atomic64_try_cmpxchg(list, old, (u64)(upper_32_bits(*old) + 1) << 32 | top);
}

/* Adds a chain that starts at @first, and whose last link is @link. */
static __always_inline void kt_free_list_push(atomic64_t *list, u32 first, u32 *link)
{
	s64 old = atomic64_read(list);

	do
		WRITE_ONCE(*link, lower_32_bits(old));
	while (!kt_free_list_set(list, &old, first));
}

/* Returns 0 if it is empty. @link_of gives the link of a number, which may have been taken since. */
static __always_inline u32 kt_free_list_pop(atomic64_t *list, u32 *(*link_of)(void *, u32),
					    void *data)
{
	for (;;) {
		/* Pairs with the cmpxchg of whoever added the top one. */
		s64 old = atomic64_read_acquire(list);
		const u32 top = lower_32_bits(old);

		if (!top || kt_free_list_set(list, &old, READ_ONCE(*link_of(data, top))))
			return top;
	}
}

#endif
