/* SPDX-License-Identifier: GPL-2.0 */
/* User stacks: a walk of the frame pointers, or a copy in the ring for the reader to unwind. */
#ifndef KT_TRACE_USER_STACK_H
#define KT_TRACE_USER_STACK_H

#include <linux/mm.h>

#include "uapi/ktrail.h"

struct kt_ring;
struct kt_rule;

/* Where the current task is in its own code. */
enum kt_user_moment {
	KT_USER_ANYWHERE,
	KT_USER_ENTERING, /* at a function's entry or return: the stack is to be its caller's */
};

/* The return address that @word, found at @slot, stands for. */
unsigned long kt_user_real_return(unsigned long slot, unsigned long word);
/* Whether the stack surely no longer has the return address of a call that began at @sp. */
bool kt_user_lacks_return(unsigned long sp, u32 ret);

/* Inside kt_cpu_enter(), in task context. Returns the size of @out: 0 if there is no stack. */
u32 kt_user_stack(struct kt_ring *ring, const struct kt_rule *rule, enum kt_user_moment moment,
		  struct ktrail_user_stack *out);

#endif
