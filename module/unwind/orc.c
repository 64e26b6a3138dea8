// SPDX-License-Identifier: GPL-2.0
/*
 * Unwinds on kernels with ORC, faster than they do. The kernel's unwinder searches a table for every
 * frame. This one asks it once per address, and keeps the answer in each stack node with that address.
 * A stack with any frame that has no constant answer is left to the kernel's unwinder, every time.
 */
#include <linux/rcupdate.h>
#include <asm/unwind.h>

#include "arch.h"
#include "core/shadow.h"
#include "core/stack.h"
#include "unwind/unwind.h"

enum step_kind {
	STEP_UNKNOWN,
	STEP_FROM_SP,
	STEP_FROM_BP,
	STEP_FROM_TOP, /* from the address at rsp, as where code has moved to the interrupt stack */
	STEP_REGS, /* a pt_regs lies at rsp + size */
	STEP_END, /* the first frame of a kernel thread */
};

/*
 * A module cannot read the ORC table, but it can have the kernel unwind one frame of a made-up
 * stack. Each word of this one holds its own offset, so the result spells out the rule.
 */
#define RULER_BP 4096
static struct {
	const void *pointers[2]; /* to the first word and the third */
	unsigned long words[(RULER_BP + 256) / sizeof(long)];
} ruler __ro_after_init;

/* Once the kernel's unwinder has shown it. */
static DEFINE_PER_CPU(struct stack_info, interrupt_stack);

void __init kt_arch_unwind_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(ruler.words); i++)
		ruler.words[i] = i * sizeof(long);
	for (i = 0; i < ARRAY_SIZE(ruler.pointers); i++)
		ruler.pointers[i] = &ruler.words[2 * i];
}

/* @quiet keeps the unwinder from warning of rules that the ruler cannot satisfy. */
static noinline bool measure(const struct unwind_state *at, long sp, bool quiet, long *next_sp,
			     long *bp_at, bool *regs)
{
	const unsigned long base = (unsigned long)ruler.words;
	struct unwind_state state = {
		.stack_info = { STACK_TYPE_TASK, (void *)&ruler, (void *)(&ruler + 1) },
		.task = current,
		.error = quiet,
		.signal = at->signal,
		.ip = at->ip,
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
static struct kt_arch_orc learn(const struct unwind_state *at)
{
	const struct kt_arch_orc unknown = { .kind = STEP_UNKNOWN };
	long size, moved, bp_at, moved_bp_at;
	enum step_kind kind = STEP_UNKNOWN;
	const long word = sizeof(long);
	bool regs;

	if (measure(at, 0, true, &size, &bp_at, &regs)) {
		if (!measure(at, word, regs, &moved, &moved_bp_at, &regs))
			return unknown;
		if (moved == size + word)
			kind = regs ? STEP_REGS : STEP_FROM_SP;
		else if (moved == size && !regs)
			kind = STEP_FROM_BP;
	} else if (measure(at, -2 * word, true, &size, &bp_at, &regs) && !regs &&
		   measure(at, -word, true, &moved, &moved_bp_at, &regs) &&
		   moved == size + 2 * word) {
		kind = STEP_FROM_TOP;
	}
	if (!kind || bp_at != moved_bp_at)
		return unknown;
	if (kind == STEP_FROM_BP)
		size -= RULER_BP;
	/* recall() relies on these to stay within the stack. */
	if (size < (regs ? 0 : word) || size > RULER_BP || bp_at > 0 || bp_at < -size)
		return unknown;
	return (struct kt_arch_orc){ .size = size, .saved_bp = bp_at, .kind = kind };
}

/* The rule at an address is the same in every stack, so a node that is in none keeps it too. */
static const struct kt_stack_node *find_rule(struct kt_stack_index *index,
					     const struct kt_stack_node *like)
{
	return kt_stack_find(index, KT_NODE_ASIDE + like->exact, like->ip);
}

static void keep_rule(struct kt_stack_index *index, struct kt_stack_node like)
{
	like.callee = KT_NODE_ASIDE + like.exact;
	kt_stack_add(index, &like);
}

/*
 * Follows the kernel's unwinder from @slot, or from the caller of a trap's @regs, adding the nodes that
 * are new. @id is 0, or the one node that the stack has so far.
 */
static noinline u32 explore(struct kt_stack_index *index, unsigned long *slot, struct pt_regs *regs,
			    u32 id, bool interrupt)
{
	struct unwind_state state;
	unsigned int frames;

	/* Deep in the idle loop, the kernel may not look up modules. */
	if (!rcu_is_watching())
		return KTRAIL_STACK_CUT;
	__unwind_start(&state, current, regs, slot);
	if (state.stack_info.type == STACK_TYPE_IRQ)
		*raw_cpu_ptr(&interrupt_stack) = state.stack_info;
	for (frames = !!id; frames < KTRAIL_MAX_FRAMES && !unwind_done(&state); frames++) {
		struct kt_stack_node like = { .callee = id, .exact = !!state.regs };
		const struct kt_stack_node *node;
		struct unwind_state at;
		bool more;

		kt_arch_mend(&state);
		at = state;
		like.ip = unwind_get_return_address(&state);
		if (!like.ip)
			break;
		more = unwind_next_frame(&state);
		/* Before 5.16 the kernel takes a kretprobe's trampoline for a caller. */
		if (!more && state.error && !like.exact && !kt_arch_follows_call(like.ip))
			break;
		node = kt_stack_find(index, like.callee, like.ip);
		if (!node) {
			const struct kt_stack_node *rule = find_rule(index, &like);

			if (rule)
				like.step = rule->step;
			else if (more)
				like.step = learn(&at);
			else if (!like.exact && !state.error)
				like.step.kind = STEP_END;
			if (!rule)
				keep_rule(index, like);
			like.step.depth = frames;
			node = kt_stack_add(index, &like);
			if (!node)
				break;
		}
		id = node->id;
		if (more ? state.regs && (interrupt || user_mode(state.regs)) : !state.error)
			return id;
	}
	return id | KTRAIL_STACK_CUT;
}

/* Stricter than kt_arch_follows_call(), since another tracer's trampoline must never pass. */
static bool follows_plain_call(unsigned long ip)
{
	u8 code[CALL_INSN_SIZE];

	if (!kt_arch_is_code(ip - 1) ||
	    copy_from_kernel_nofault(code, (void *)ip - sizeof(code), sizeof(code)))
		return false;
	return code[0] == CALL_INSN_OPCODE || (code[3] == 0xff && (code[4] & 0xf8) == 0xd0);
}

/*
 * Adds a node without unwinding the real stack, which takes the kernel thousands of instructions a
 * frame while all is hooked. Returns its id, KTRAIL_STACK_CUT if the stack is too deep, or 0.
 */
static noinline u32 extend(struct kt_stack_index *index, u32 callee, unsigned long ip)
{
	const struct kt_stack_node *rule, *before = kt_stack_node_by_id(index->stacks, callee);
	struct kt_stack_node like = { .ip = ip, .callee = callee };
	const unsigned int depth = before ? before->step.depth + 1 : 0;

	if (depth == KTRAIL_MAX_FRAMES)
		return KTRAIL_STACK_CUT;
	like.exact = before && before->step.kind == STEP_REGS;
	rule = find_rule(index, &like);
	if (rule) {
		like.step = rule->step;
	} else if (!like.exact && rcu_is_watching() && follows_plain_call(ip)) {
		like.step = learn(&(struct unwind_state){ .ip = ip });
		if (like.step.kind)
			keep_rule(index, like);
	}
	like.step.depth = depth;
	rule = like.step.kind ? kt_stack_add(index, &like) : NULL;
	return rule ? rule->id : 0;
}

/* As extend(), where @ip in @slot may also be another tracer's trampoline. */
static noinline u32 find_missing(struct kt_stack_index *index, u32 callee, unsigned long ip,
				 unsigned long *slot)
{
	const struct kt_stack_node *node = kt_stack_node_by_id(index->stacks, callee);
	const u32 id = extend(index, callee, ip);
	struct unwind_state state = {
		.stack_info = { STACK_TYPE_TASK, slot, slot + 2 },
		.task = current,
		.signal = true,
		.ip = (unsigned long)kt_arch_trampoline_body,
		.sp = (unsigned long)slot,
	};

	if (id || (node && node->step.kind == STEP_REGS) || !rcu_is_watching())
		return id;
	/* From there, one step of the kernel's reads the slot, and sees through its own tracers. */
	if (!unwind_next_frame(&state))
		return 0;
	kt_arch_mend(&state);
	if (state.ip == ip)
		return 0;
	node = kt_stack_find(index, callee, state.ip);
	return node ? node->id : extend(index, callee, state.ip);
}

static __always_inline unsigned long word_at(unsigned long address)
{
	return READ_ONCE_NOCHECK(*(unsigned long *)address);
}

/* Returns 0 at the first frame that the remembered rules do not cover. @top ends @sp's stack. */
static __always_inline u32 recall(struct kt_stack_index *index, const struct kt_shadow *shadow,
				  unsigned long sp, unsigned long bp, unsigned long top,
				  bool interrupt)
{
	const unsigned long user = (unsigned long)task_pt_regs(current);
	unsigned long ip = word_at(sp - sizeof(long));
	u32 id = 0;

	/* Each turn goes one node deeper into the tree, whose depth is bounded. */
	for (;;) {
		const struct kt_arch_orc *step;
		const struct kt_stack_node *node;
		unsigned long base = sp;

		if (unlikely(ip == KT_TRAMPOLINE) && shadow)
			ip = kt_shadow_real_return(shadow, (unsigned long *)sp - 1) ?: ip;
		node = kt_stack_find(index, id, ip);
		if (unlikely(!node)) {
			const u32 added = find_missing(index, id, ip, (unsigned long *)sp - 1);

			if (!added || added == KTRAIL_STACK_CUT)
				return added ? id | added : 0;
			node = kt_stack_node_by_id(index->stacks, added);
		}
		id = node->id;
		step = &node->step;
		if (unlikely(step->kind == STEP_REGS)) {
			const unsigned long regs = sp + step->size;

			if (interrupt || (regs == user && user_mode((struct pt_regs *)user)))
				return id;
			/* An exception in the kernel, such as a page fault. */
			if (top != user || regs + sizeof(struct pt_regs) > top)
				return 0;
			ip = word_at(regs + offsetof(struct pt_regs, ip));
			bp = word_at(regs + offsetof(struct pt_regs, bp));
			sp = word_at(regs + offsetof(struct pt_regs, sp));
			if (sp <= regs || sp > top || ip == KT_TRAMPOLINE)
				return 0;
			continue;
		}
		if (unlikely(step->kind != STEP_FROM_SP)) {
			if (step->kind != STEP_FROM_BP &&
			    (step->kind != STEP_FROM_TOP || sp >= top))
				return step->kind == STEP_END ? id : 0;
			base = step->kind == STEP_FROM_BP ? bp : word_at(sp);
			if (top != user && kt_arch_on_task_stack((void *)base))
				top = user;
			else if (base < sp || base >= top)
				return 0;
		}
		sp = base + step->size;
		if (unlikely(sp > top))
			return 0;
		if (step->saved_bp)
			bp = word_at(sp + step->saved_bp);
		ip = word_at(sp - sizeof(long));
	}
}

u32 kt_arch_unwind_from(struct kt_stacks *stacks, const struct kt_shadow *shadow,
			unsigned long *slot, unsigned long fp, bool interrupt)
{
	struct kt_stack_index *index = READ_ONCE(stacks->index);
	void *top = task_pt_regs(current);
	u32 id = 0;

	if (unlikely(!kt_arch_on_task_stack(slot))) {
		struct stack_info *other = raw_cpu_ptr(&interrupt_stack);

		top = on_stack(other, slot, sizeof(*slot)) ? other->end : NULL;
	}
	if (likely(top))
		id = recall(index, shadow, (unsigned long)(slot + 1), fp, (unsigned long)top,
			    interrupt);
	return likely(id) ? id : explore(index, slot, NULL, 0, interrupt);
}

u32 kt_arch_unwind_trap(struct kt_stacks *stacks, const struct kt_shadow *shadow,
			struct pt_regs *regs, bool whole, bool interrupt)
{
	struct kt_stack_index *index = READ_ONCE(stacks->index);
	const struct kt_stack_node first = { .ip = regs->ip, .exact = true };
	const struct kt_stack_node *node = NULL;

	if (whole) {
		node = kt_stack_find(index, 0, first.ip) ?: kt_stack_add(index, &first);
		if (!node)
			return KTRAIL_STACK_CUT;
	}
	return explore(index, NULL, regs, node ? node->id : 0, interrupt);
}

u32 kt_arch_call_site(struct kt_stacks *stacks, unsigned long ip)
{
	struct kt_stack_index *index = READ_ONCE(stacks->index);
	const struct kt_stack_node *node = kt_stack_find(index, 0, ip);

	return likely(node) ? node->id : extend(index, 0, ip);
}
