// SPDX-License-Identifier: GPL-2.0
/*
 * The remembering unwinder. The kernel's searches a table for every frame. This one asks it once
 * per node of the stack tree, keeps the rule in the node, and from then on follows the rules. A
 * stack with any frame that no constant rule describes is left to the kernel's, every time.
 */
#include <linux/rcupdate.h>
#include <asm/unwind.h>

#include "shadow.h"
#include "stack.h"

enum step_kind {
	STEP_UNKNOWN,
	STEP_FROM_SP,
	STEP_FROM_BP,
	STEP_REGS, /* a pt_regs lies at rsp + size */
	STEP_END, /* the first frame of a kernel thread */
};

/*
 * A module cannot read the ORC table, but it can have the kernel unwind one frame of a made-up
 * stack. Each word of this one holds its own offset, so the result spells out the rule.
 */
#define RULER_BP 4096
static unsigned long ruler[(RULER_BP + 256) / sizeof(long)] __ro_after_init;

void __init kt_arch_unwind_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(ruler); i++)
		ruler[i] = i * sizeof(long);
}

/* @quiet keeps the unwinder from warning of rules that the ruler cannot satisfy. */
static noinline bool measure(unsigned long ip, long sp, bool quiet, long *next_sp, long *bp_at,
			     bool *regs)
{
	const unsigned long base = (unsigned long)ruler;
	struct unwind_state state = {
		.stack_info = { STACK_TYPE_TASK, ruler, ruler + ARRAY_SIZE(ruler) },
		.task = current,
		.error = quiet,
		.ip = ip,
		.sp = base + sp,
		.bp = base + RULER_BP,
	};

	/* An error with a result is a guess, in generated code that may be gone tomorrow. */
	if (!unwind_next_frame(&state) || state.error != quiet)
		return false;
	*regs = state.regs;
	if (state.regs && !state.full_regs)
		return false;
	*next_sp = (state.regs ? (unsigned long)state.regs : state.sp) - base;
	*bp_at = state.regs || state.bp == base + RULER_BP ? 0 : (long)state.bp - *next_sp;
	return true;
}

/* Two measurements, a word apart, show which register the rule is based on. */
static struct kt_arch_step learn(unsigned long ip)
{
	const struct kt_arch_step unknown = { .kind = STEP_UNKNOWN };
	long size, moved, bp_at, moved_bp_at;
	enum step_kind kind;
	bool regs;

	if (!measure(ip, 0, true, &size, &bp_at, &regs) ||
	    !measure(ip, sizeof(long), regs, &moved, &moved_bp_at, &regs) || bp_at != moved_bp_at)
		return unknown;
	if (moved == size + sizeof(long)) {
		kind = regs ? STEP_REGS : STEP_FROM_SP;
	} else if (moved == size && !regs) {
		kind = STEP_FROM_BP;
		size -= RULER_BP;
	} else {
		return unknown;
	}
	/* recall() relies on these to stay within the stack. */
	if (size < (regs ? 0 : (long)sizeof(long)) || size > RULER_BP || bp_at > 0 || bp_at < -size)
		return unknown;
	return (struct kt_arch_step){ .size = size, .saved_bp = bp_at, .kind = kind };
}

static __always_inline unsigned long see_through(const struct kt_shadow *shadow, unsigned long ip,
						 unsigned long sp)
{
	if (unlikely(ip == KT_TRAMPOLINE))
		return shadow ? kt_shadow_real_return(shadow, (unsigned long *)sp - 1) : 0;
	return ip;
}

/* Follows the kernel's unwinder, adding the nodes that are new. */
static u32 follow(const struct kt_shadow *shadow, unsigned long *slot, bool interrupt)
{
	struct unwind_state state;
	unsigned int frames;
	u32 id = 0;

	__unwind_start(&state, current, NULL, slot);
	for (frames = 0; frames < KTRAIL_MAX_FRAMES && !unwind_done(&state); frames++) {
		struct kt_node node = { .callee = id, .exact = !!state.regs };
		bool more;

		node.ip = state.ip = see_through(shadow, state.ip, state.sp);
		if (!unwind_get_return_address(&state))
			break;
		more = unwind_next_frame(&state);
		/* Before 5.16 the kernel takes a kretprobe's trampoline for a caller. */
		if (!more && state.error && !node.exact && !kt_arch_follows_call(node.ip))
			break;
		id = kt_stack_find(node.callee, node.ip);
		if (!id) {
			if (!node.exact && more)
				node.step = learn(node.ip);
			else if (!node.exact && !state.error)
				node.step.kind = STEP_END;
			id = kt_stack_add(&node);
			if (!id)
				return node.callee | KTRAIL_STACK_CUT;
		}
		if (more ? state.regs && (interrupt || user_mode(state.regs)) : !state.error)
			return id;
	}
	return id | KTRAIL_STACK_CUT;
}

/*
 * The kernel's unwinder sees through other tracers' trampolines only where it finds them on the
 * stack. So for the moment, those that ours has replaced go back.
 */
static noinline u32 explore(const struct kt_shadow *shadow, unsigned long *slot, bool interrupt)
{
	DECLARE_BITMAP(lifted, KTRAIL_MAX_DEPTH) = {};
	unsigned int i;
	u32 id;

	/* Deep in the idle loop, the kernel may not look up modules. */
	if (!rcu_is_watching())
		return KTRAIL_STACK_CUT;
	if (!shadow)
		return follow(NULL, slot, interrupt);
	for (i = shadow->depth; i--;) {
		if (READ_ONCE_NOCHECK(*shadow->frames[i].slot) != KT_TRAMPOLINE)
			continue;
		*shadow->frames[i].slot = shadow->frames[i].ret;
		__set_bit(i, lifted);
	}
	id = follow(shadow, slot, interrupt);
	for_each_set_bit(i, lifted, KTRAIL_MAX_DEPTH)
		*shadow->frames[i].slot = KT_TRAMPOLINE;
	return id;
}

/* Returns 0 at the first frame that the remembered rules do not cover. */
static __always_inline u32 recall(const struct kt_shadow *shadow, unsigned long sp,
				  unsigned long bp)
{
	struct pt_regs *top = task_pt_regs(current);
	u32 id = 0;

	/* Each turn goes one node deeper into the tree, which bounds the loop. */
	for (;;) {
		unsigned long ip = READ_ONCE_NOCHECK(((unsigned long *)sp)[-1]);
		const struct kt_arch_step *step;

		id = kt_stack_find(id, see_through(shadow, ip, sp));
		if (unlikely(!id))
			return 0;
		step = &kt_nodes[id].step;
		if (likely(step->kind == STEP_FROM_SP))
			sp += step->size;
		else if (step->kind == STEP_FROM_BP && bp >= sp && bp < (unsigned long)top)
			sp = bp + step->size;
		else if (step->kind == STEP_REGS)
			return sp + step->size == (unsigned long)top && user_mode(top) ? id : 0;
		else
			return step->kind == STEP_END ? id : 0;
		if (unlikely(sp > (unsigned long)top))
			return 0;
		if (step->saved_bp)
			bp = READ_ONCE_NOCHECK(*(unsigned long *)(sp + step->saved_bp));
	}
}

u32 kt_arch_unwind_from(const struct kt_shadow *shadow, unsigned long *slot, unsigned long fp,
			bool interrupt)
{
	u32 id = 0;

	if (likely(kt_arch_on_task_stack(slot)))
		id = recall(shadow, (unsigned long)(slot + 1), fp);
	return likely(id) ? id : explore(shadow, slot, interrupt);
}
