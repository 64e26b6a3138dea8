/* SPDX-License-Identifier: GPL-2.0 */
/* Interned stacks: a tree of return addresses that grows from the nearest caller outwards. */
#ifndef KT_STACK_H
#define KT_STACK_H

#include <linux/hash.h>

#include "arch.h"
#include "uapi/ktrail.h"

struct kt_object;
struct kt_shadow;

struct kt_node {
	unsigned long ip; /* 0 once its code has been unloaded */
	u32 callee;
	u32 next; /* in the hash bucket */
#ifdef CONFIG_UNWINDER_ORC
	struct kt_arch_step step;
#endif
	bool exact; /* @ip is where an exception struck, not a return address */

	/* Under kt_lock. */
	bool named;
	u32 label;
	u32 offset;
};

#define KT_STACK_BUCKET_BITS 15

extern struct kt_node *kt_nodes;
extern u32 kt_stack_buckets[1 << KT_STACK_BUCKET_BITS];

static __always_inline u32 *kt_stack_bucket(u32 callee, unsigned long ip)
{
	return &kt_stack_buckets[hash_32(ip + callee, KT_STACK_BUCKET_BITS)];
}

static __always_inline u32 kt_stack_find(u32 callee, unsigned long ip)
{
	u32 id = READ_ONCE(*kt_stack_bucket(callee, ip));

	while (id && (READ_ONCE(kt_nodes[id].ip) != ip || kt_nodes[id].callee != callee))
		id = kt_nodes[id].next;
	return id;
}

u32 kt_stack_add(const struct kt_node *node);

int kt_stack_start(void);
void kt_stack_stop(void);
u32 kt_stack_last(void);
int kt_stack_describe(u32 id, struct ktrail_node *out);
void kt_stack_retire(const struct module *module, bool init_only);

/*
 * The id of the stack from the return address in @slot outwards, perhaps with KTRAIL_STACK_CUT. An
 * @interrupt's stack ends at its entry code: what it interrupted did not call it. @shadow is the
 * current task's, or NULL if it has none.
 */
u32 kt_arch_unwind_from(const struct kt_shadow *shadow, unsigned long *slot, unsigned long fp,
			bool interrupt);
void kt_arch_unwind_init(void);

/* Beneath the function being entered. */
static __always_inline u32 kt_arch_unwind(const struct kt_shadow *shadow, struct ftrace_regs *fregs,
					  bool interrupt)
{
	return kt_arch_unwind_from(shadow, kt_arch_return_address(fregs),
				   kt_arch_frame_pointer(fregs), interrupt);
}

#endif
