/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A source is where an event's stacks and values come from. Nothing that reads one knows whether a
 * kernel function, a user function or a tracepoint made it.
 */
#ifndef KT_TRACE_SOURCE_H
#define KT_TRACE_SOURCE_H

#include <linux/sched/task_stack.h>

#include "arch.h"
#include "core/cpu.h"
#include "trace/user_stack.h"
#include "unwind/unwind.h"

enum kt_trap {
	KT_TRAP_NONE,
	KT_TRAP_CALLERS, /* the stack is that of the trapped function's callers */
	KT_TRAP_WHOLE, /* it starts with the trapped function */
};

/* Where the kernel stack is to be taken from. With no @slot, there is none. */
struct kt_origin {
	unsigned long *slot; /* for a trap, its struct pt_regs */
	unsigned long fp;
	enum ktrail_context context;
	u8 moment; /* enum kt_user_moment */
	u8 trap; /* enum kt_trap */
};

/* The caller of the function that this is used in, which must not be inlined. */
#define KT_HERE()                                                                                 \
	({                                                                                        \
		unsigned long *frame = __builtin_frame_address(0);                                \
                                                                                                  \
		(struct kt_origin){ frame + 1, READ_ONCE_NOCHECK(*frame), kt_current_context() }; \
	})

struct kt_source {
	struct kt_origin origin;
	/* Argument or result n is the word at @words + @offsets[n]. NULL if there are none. */
	const void *words;
	const s16 *offsets;
	unsigned long stacked; /* the address of any further arguments */
	u32 object; /* the number of the one that is followed, or 0 */
	bool instant; /* a tracepoint, which has no return */
	bool at_syscall; /* at the entry of one, where kt_read_nofault_unmapped() is safe */
};

static inline unsigned long kt_source_word(const struct kt_source *source, unsigned int index)
{
	return READ_ONCE_NOCHECK(*(const unsigned long *)(source->words + source->offsets[index]));
}

/* Whether the current task's user memory and user stack are the caller's. */
static inline bool kt_source_in_task(const struct kt_source *source)
{
	return source->origin.context == KTRAIL_CONTEXT_TASK;
}

/* A kernel function that is being entered, by code that had these @irq_flags. */
static inline struct kt_source kt_source_at_entry(struct ftrace_regs *fregs,
						  enum ktrail_context context,
						  unsigned long irq_flags)
{
	return (struct kt_source){
		.origin = { kt_arch_return_address(fregs), kt_arch_frame_pointer(fregs), context },
		.words = kt_arch_arguments(fregs),
		.offsets = kt_arch_argument_offsets,
		.stacked = kt_arch_stacked_arguments(fregs),
		.at_syscall = kt_arch_register(fregs, 0) == (unsigned long)task_pt_regs(current) &&
			      context == KTRAIL_CONTEXT_TASK && !irqs_disabled_flags(irq_flags),
	};
}

/* A kernel function that has returned to the trampoline. The frame pointer is not known. */
static inline struct kt_source kt_source_at_return(unsigned long *slot, enum ktrail_context context)
{
	return (struct kt_source){
		.origin = { .slot = slot, .context = context },
		.words = slot,
		.offsets = kt_arch_result_offsets,
	};
}

/* An instant at the instruction that @regs are from. kt_call_trap() finds its context. */
static inline struct kt_source kt_source_at_trap(struct pt_regs *regs, enum kt_trap trap)
{
	return (struct kt_source){ .origin = { .slot = (void *)regs, .trap = trap },
				   .instant = true };
}

/* The id of the kernel stack, perhaps with KTRAIL_STACK_CUT. */
static inline u32 kt_origin_stack(const struct kt_origin *origin, const struct kt_rule *rule,
				  const struct kt_shadow *shadow)
{
	const bool interrupt = origin->context != KTRAIL_CONTEXT_TASK;

	if (unlikely(origin->trap))
		return kt_arch_unwind_trap(rule->stacks, shadow, (void *)origin->slot,
					   origin->trap == KT_TRAP_WHOLE, interrupt);
	return kt_arch_unwind_from(rule->stacks, shadow, origin->slot, origin->fp, interrupt);
}

#endif
