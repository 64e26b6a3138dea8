// SPDX-License-Identifier: GPL-2.0
/*
 * Lets the kernel's unwinder see through hooked calls. All of its users, from perf to livepatch,
 * step through one struct unwind_state, so that is where the real address goes.
 */
#include <asm/unwind.h>

#include "arch.h"
#include "core/cpu.h"
#include "core/shadow.h"
#include "trace/backtrace.h"
#include "trace/offcpu.h"

#ifdef CONFIG_UNWINDER_ORC
static unsigned long *slot_of(const struct unwind_state *state)
{
	return (unsigned long *)state->sp - 1;
}

/* Makes @slot the next that is read. At a function's first instruction, it is the top word. */
static void step_back(struct unwind_state *state, unsigned long *slot)
{
	state->ip = (unsigned long)kt_arch_trampoline_body;
	state->sp = (unsigned long)slot;
	state->signal = true;
}

/* At the trampoline's first instruction and at its jump, the slot is below the stack pointer. */
static void mend_interrupted(struct unwind_state *state)
{
	if (state->ip == KT_TRAMPOLINE || state->ip == (unsigned long)kt_arch_trampoline_jump)
		step_back(state, slot_of(state));
}

/* An interrupt at the jump may have put its registers over the slot. They have the jump's target. */
static bool mend_jump(struct unwind_state *state)
{
	struct pt_regs *regs = (struct pt_regs *)state->sp - 1;

	if (!on_stack(&state->stack_info, regs, sizeof(*regs)) ||
	    READ_ONCE_NOCHECK(regs->ip) != (unsigned long)kt_arch_trampoline_jump ||
	    READ_ONCE_NOCHECK(regs->sp) != state->sp)
		return false;
	state->ip = READ_ONCE_NOCHECK(regs->r11);
	return true;
}
#else
static unsigned long *slot_of(const struct unwind_state *state)
{
	return state->bp + 1;
}

static void step_back(struct unwind_state *state, unsigned long *slot)
{
	state->ip = (unsigned long)kt_arch_trampoline_body;
	state->next_bp = slot - 1;
	state->bp = state->orig_sp = NULL;
}

static void mend_interrupted(struct unwind_state *state)
{
}

static bool mend_jump(struct unwind_state *state)
{
	return false;
}
#endif

/*
 * The address is the trampoline of another tracer that was there first. The kernel sees through that
 * only where it finds it on the stack, so it goes there for one step. Each step undoes one tail call.
 */
static void pass_other_tracer(struct unwind_state *state, unsigned long *slot)
{
	const unsigned long before = READ_ONCE_NOCHECK(*slot);
	struct unwind_state again = *state;
	unsigned int steps = 8;

	*slot = state->ip;
	do
		step_back(&again, slot);
	while (unwind_next_frame(&again) && again.ip == KT_TRAMPOLINE && --steps);
	*slot = before;
	if (!unwind_done(&again) && again.ip != KT_TRAMPOLINE)
		*state = again;
}

static noinline bool look_up(struct unwind_state *state)
{
	unsigned long flags, *slot = slot_of(state);
	const u32 was = kt_cpu_enter_nested(&flags);
	const struct kt_cpu *cpu = raw_cpu_ptr(&kt_cpus);
	const bool own = state->task == current;
	struct kt_shadow *shadow = own && cpu->task == current && cpu->shadow ?
					   cpu->shadow :
					   kt_shadow_find(state->task);
	const struct kt_frame *frame = shadow ? kt_shadow_frame_above(shadow, slot) : NULL;

	/* An interrupt at the trampoline's first instruction overwrites the slot. */
	if (frame && state->ip != KT_TRAMPOLINE && frame->slot != slot)
		frame = NULL;
	if (frame)
		state->ip = READ_ONCE(frame->ret);
	else if (state->ip == KT_TRAMPOLINE)
		state->ip = READ_ONCE_NOCHECK(*slot); /* it may just have been restored */
	if (frame && !kt_arch_follows_call(state->ip) && (own || kt_offcpu_trylock(shadow))) {
		if (shadow->task == state->task && READ_ONCE(frame->slot) == slot &&
		    frame < shadow->frames + shadow->depth)
			pass_other_tracer(state, slot);
		if (!own)
			kt_offcpu_unlock(shadow);
	}
	kt_cpu_exit_nested(was, flags);
	return frame;
}

bool kt_arch_mend(struct unwind_state *state)
{
	if (likely(state->ip != KT_TRAMPOLINE &&
		   state->ip != (unsigned long)kt_arch_trampoline_jump && (long)state->ip < 0) ||
	    unwind_done(state))
		return false;
	if (!state->regs)
		return (state->ip != KT_TRAMPOLINE && mend_jump(state)) || look_up(state);
	mend_interrupted(state);
	return false;
}

static void on_unwind(struct ftrace_regs *fregs)
{
	kt_arch_mend((struct unwind_state *)kt_arch_register(fregs, 0));
}

/* An oops or a warning prints the stack's own words, and asks the unwinder only which to trust. */
static void on_scan(struct ftrace_regs *fregs)
{
	struct unwind_state *state = (struct unwind_state *)kt_arch_register(fregs, 0);

	if (kt_arch_mend(state))
		kt_backtrace_state(KT_BACKTRACE_PRINTED, true)->address = state->ip;
}

/* A line of a call trace has the log level, "? " for a word that is not trusted, and the word. */
static void on_printk(struct ftrace_regs *fregs)
{
	struct pt_regs *regs = kt_ftrace_pt_regs(fregs);
	const struct kt_backtrace *trace;

	if (regs->cx != KT_TRAMPOLINE || !str_has_prefix((const char *)regs->di, "%s %s%pB") ||
	    *(const char *)regs->dx)
		return;
	trace = kt_backtrace_state(KT_BACKTRACE_PRINTED, false);
	if (trace)
		regs->cx = READ_ONCE(trace->address);
}

const struct kt_backtrace_hook kt_arch_backtrace_hooks[] = {
	{ "unwind_next_frame", on_unwind },
	{ "unwind_next_frame.part.0", on_unwind },
	{ "unwind_get_return_address", on_unwind },
	{ "unwind_get_return_address_ptr", on_scan },
	{ KT_PRINTK, on_printk },
	{},
};
