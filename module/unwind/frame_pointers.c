// SPDX-License-Identifier: GPL-2.0
/*
 * The unwinder for kernels with frame pointers. Each function stores a record of two words, its
 * caller's frame pointer and its return address, and points the register at it.
 */
#include "arch.h"
#include "core/nofault.h"
#include "core/shadow.h"
#include "core/stack.h"
#include "unwind/unwind.h"

struct walk {
	const struct kt_shadow *shadow;
	unsigned int depth; /* of the shadow's frames, those not passed yet */
	unsigned long page; /* the last that proved readable outside the task's stack */
	unsigned long *slot; /* where @node.ip was found */
	unsigned long fp;
	struct kt_stack_node node;
};

enum step {
	STEP_MORE,
	STEP_END,
	STEP_LOST
};

void __init kt_arch_unwind_init(void)
{
}

/* A module cannot learn the bounds of the interrupt stacks. */
static __always_inline bool read_word(struct walk *walk, const void *at, unsigned long *word)
{
	const unsigned long page = (unsigned long)at & PAGE_MASK;

	if (unlikely(!kt_arch_on_task_stack(at)) && page != walk->page) {
		if (!kt_read_nofault(word, (unsigned long)at, sizeof(*word), false))
			return false;
		walk->page = page;
	}
	*word = READ_ONCE_NOCHECK(*(const unsigned long *)at);
	return true;
}

/* A record lies in its function's frame, so it belongs to the next hooked call above it. */
static noinline unsigned long see_through(struct walk *walk)
{
	while (walk->depth) {
		const struct kt_frame *frame = &walk->shadow->frames[--walk->depth];

		if (frame->ret != KT_TRAMPOLINE && frame->slot >= walk->slot &&
		    kt_arch_on_task_stack(frame->slot) == kt_arch_on_task_stack(walk->slot))
			return frame->ret;
	}
	return 0;
}

/* The registers that entry code has saved, if the frame pointer leads to those. */
static __always_inline struct pt_regs *saved_registers(struct walk *walk)
{
	struct pt_regs *regs = kt_arch_frame_registers(walk->fp);
	unsigned long sp;

	if (!regs || !read_word(walk, &regs->sp, &sp))
		return NULL;
	return kt_arch_confirms_registers(regs, sp) ? regs : NULL;
}

static __always_inline enum step step_out(struct walk *walk, bool interrupt)
{
	unsigned long *record = (unsigned long *)walk->fp;
	struct pt_regs *regs = saved_registers(walk);

	if (!walk->fp || (regs && (interrupt || regs == task_pt_regs(current))))
		return STEP_END;
	walk->node.exact = regs;
	if (regs) {
		if (!read_word(walk, kt_arch_saved_ip(regs), &walk->node.ip) ||
		    !read_word(walk, kt_arch_saved_fp(regs), &walk->fp))
			return STEP_LOST;
		return walk->node.ip < TASK_SIZE_MAX ? STEP_END : STEP_MORE;
	}
	walk->slot = record + 1;
	if (!IS_ALIGNED(walk->fp, sizeof(long)) || !read_word(walk, record, &walk->fp) ||
	    !read_word(walk, walk->slot, &walk->node.ip))
		return STEP_LOST;
	return walk->fp || walk->node.ip ? STEP_MORE : STEP_END;
}

/* What no call returns to is another tracer's trampoline, and the real address is out of reach. */
static noinline struct kt_stack_node *add(struct kt_stack_index *index,
					  const struct kt_stack_node *node)
{
	/* The first CPU's idle task was called from init code, which is gone. */
	const bool gone = !current->pid && !kt_arch_is_code(node->ip - 1);

	if (!node->exact && !gone && !kt_arch_follows_call(node->ip))
		return NULL;
	return kt_stack_add(index, node);
}

/* @walk has its first address, unless the step that was to find that has failed. */
static __always_inline u32 finish(struct kt_stacks *stacks, struct walk *walk, enum step step,
				  bool interrupt)
{
	struct kt_stack_index *index = READ_ONCE(stacks->index);
	struct kt_stack_node *node = &walk->node;
	unsigned int frames;

	for (frames = 0; frames < KTRAIL_MAX_FRAMES && step == STEP_MORE; frames++) {
		const struct kt_stack_node *found;

		node->ip = kt_arch_kernel_address(node->ip);
		if (unlikely(node->ip == KT_TRAMPOLINE) && !node->exact)
			node->ip = see_through(walk);
		if (!node->ip)
			break;
		found = kt_stack_find(index, node->callee, node->ip) ?: add(index, node);
		if (!found)
			break;
		node->callee = found->id;
		step = step_out(walk, interrupt);
	}
	return step == STEP_END ? node->callee : node->callee | KTRAIL_STACK_CUT;
}

u32 kt_arch_unwind_from(struct kt_stacks *stacks, const struct kt_shadow *shadow,
			unsigned long *slot, unsigned long fp, bool interrupt)
{
	struct walk walk = { shadow, shadow ? shadow->depth : 0, ULONG_MAX, slot, fp };

	walk.node.ip = READ_ONCE_NOCHECK(*slot);
	return finish(stacks, &walk, STEP_MORE, interrupt);
}

/* A function that has not stored its record, or never does, hides its caller. */
u32 kt_arch_unwind_trap(struct kt_stacks *stacks, const struct kt_shadow *shadow,
			struct pt_regs *regs, bool whole, bool interrupt)
{
	struct walk walk = { shadow, shadow ? shadow->depth : 0, ULONG_MAX, (void *)regs->sp,
			     *kt_arch_saved_fp(regs) };

	walk.node.ip = instruction_pointer(regs);
	walk.node.exact = true;
	return finish(stacks, &walk, whole ? STEP_MORE : step_out(&walk, interrupt), interrupt);
}

u32 kt_arch_call_site(struct kt_stacks *stacks, unsigned long ip)
{
	struct kt_stack_index *index = READ_ONCE(stacks->index);
	const struct kt_stack_node *node;

	ip = kt_arch_kernel_address(ip);
	node = kt_stack_find(index, 0, ip);
	if (unlikely(!node) && ip != KT_TRAMPOLINE)
		node = add(index, &(struct kt_stack_node){ .ip = ip });
	return node ? node->id : 0;
}
