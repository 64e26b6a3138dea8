// SPDX-License-Identifier: GPL-2.0
/*
 * Calls of user functions. They enclose the task's kernel calls and count in the same depths, but
 * the kernel's return probes keep their return addresses, so they have no frames on its shadow.
 */
#include "arch.h"
#include "call.h"
#include "note.h"
#include "ring.h"
#include "user/returns.h"
#include "user/stack.h"
#include "user/uprobe.h"

/* Beyond this the kernel sets no return probe. */
#define DEPTH 64

struct user_call {
	unsigned long sp; /* at the entry */
	u64 start;
	u32 label;
	u32 held;
};

struct user_calls {
	u32 count;
	bool stale; /* they were in the program before an exec */
	struct user_call open[DEPTH];
};

struct lane {
	struct kt_cpu *cpu;
	struct kt_rule *rule;
	struct kt_ring *ring;
	struct kt_shadow *shadow;
	struct kt_hold *hold;
	u8 *depth;
};

u32 kt_user_calls_size(void)
{
	return sizeof(struct user_calls);
}

/* False if the task has no shadow stack, or is inside one of the session's kernel calls. */
static bool find_lane(struct lane *lane, struct kt_cpu *cpu, struct kt_rule *rule,
		      const struct user_calls *calls)
{
	if (cpu->task != current)
		kt_cpu_adopt(cpu);
	*lane = (struct lane){ cpu, rule, cpu->rings[rule->session], cpu->shadow };
	if (!lane->shadow)
		return false;
	lane->hold = &lane->shadow->desk->holds[rule->session];
	lane->depth = &lane->shadow->open[rule->session][KTRAIL_CONTEXT_TASK];
	return *lane->depth == (calls ? calls->count : 0);
}

/* A call that was left by a jump or an exception has no known end, and gets no return. */
static void end_call(const struct lane *lane, const struct user_call *call, bool returned)
{
	struct kt_event *event = lane->cpu->scratch;
	bool wanted;

	kt_event_init(event,
		      KTRAIL_HEAD(KTRAIL_TYPE_RETURN, KTRAIL_CONTEXT_TASK, --*lane->depth, 0), 0,
		      sched_clock());
	if (!lane->hold->open) {
		if (returned && !kt_ring_write(lane->ring, lane->shadow, event))
			kt_ring_drop(lane->ring, lane->shadow, KTRAIL_LOSS_RETURN);
		return;
	}
	wanted = returned && !lane->rule->judges_results &&
		 event->time - call->start >= lane->rule->threshold;
	event->flags = wanted ? 0 : KT_EVENT_VOID;
	kt_hold_leave(lane->ring, lane->shadow, call->held,
		      wanted || lane->hold->wanted >= call->start ? event : NULL, wanted);
}

/* Ends the calls that were entered with the stack pointer below @sp. */
static void end_below(const struct lane *lane, struct user_calls *calls, unsigned long sp)
{
	while (calls->count && (calls->stale || calls->open[calls->count - 1].sp < sp))
		end_call(lane, &calls->open[--calls->count], false);
	calls->stale = false;
}

static void keep_or_release(const struct lane *lane, struct user_calls *calls)
{
	if (calls->count) {
		atomic_or(lane->rule->bit, &lane->shadow->user_calls);
		return;
	}
	atomic_andnot(lane->rule->bit, &lane->shadow->user_calls);
	kt_slots_release(&lane->rule->slots, calls);
}

static bool begin_call(const struct lane *lane, struct user_call *call)
{
	struct kt_event *event = lane->cpu->scratch;
	struct kt_rule *rule = lane->rule;
	const bool counts = rule->limited && !*lane->depth;

	if (*lane->depth >= rule->depths || (counts && !kt_rule_take(rule)))
		return false;
	kt_event_init(event,
		      KTRAIL_HEAD(KTRAIL_TYPE_ENTRY, KTRAIL_CONTEXT_TASK, *lane->depth,
				  call->label),
		      0, 0);
	if (*lane->depth < rule->stack_depths)
		kt_event_add_user_stack(event, kt_user_stack(lane->ring, rule, KT_USER_ENTERING,
							     (void *)event->body));
	call->start = event->time = sched_clock();
	call->held = 0;
	if (rule->selective)
		call->held = kt_hold_enter(lane->ring, lane->shadow, event,
					   kt_rule_due(rule, event->time));
	else if (kt_ring_write(lane->ring, lane->shadow, event))
		call->held = U32_MAX;
	else
		kt_ring_drop(lane->ring, lane->shadow, KTRAIL_LOSS_RING);
	if (counts && (!call->held || rule->selective))
		kt_rule_give_back(rule);
	*lane->depth += !!call->held;
	return call->held;
}

/* A jump from a probed function finds that one's return probe where its own would go. */
static bool is_tail_call(struct pt_regs *regs)
{
	return kt_user_may_be_trampoline(kt_user_entry_return(regs));
}

void kt_user_call_enter(struct kt_cpu *cpu, const struct kt_uprobe *probe, struct pt_regs *regs)
{
	struct user_call call = { .sp = user_stack_pointer(regs), .label = probe->label };
	struct kt_rule *rule = probe->rule;
	struct user_calls *calls = kt_slots_find(&rule->slots, current->pid);
	const bool returns = probe->consumer.ret_handler;
	struct lane lane;

	if (!kt_rule_wants_current(rule, KTRAIL_CONTEXT_TASK) || !kt_call_shadow(cpu, rule->bit))
		return;
	if (!find_lane(&lane, cpu, rule, calls)) {
		kt_ring_drop(lane.ring, lane.shadow, KTRAIL_LOSS_RECURSION);
		return;
	}
	calls = calls ?: kt_slots_claim(&rule->slots, current->pid);
	if (!calls) {
		kt_ring_drop(lane.ring, lane.shadow, KTRAIL_LOSS_POOL);
		return;
	}
	end_below(&lane, calls, call.sp + !is_tail_call(regs));
	if (returns && calls->count == DEPTH) {
		kt_ring_drop(lane.ring, lane.shadow, KTRAIL_LOSS_DEPTH);
	} else if (begin_call(&lane, &call)) {
		if (returns)
			calls->open[calls->count++] = call;
		else
			end_call(&lane, &call, true);
	}
	keep_or_release(&lane, calls);
}

void kt_user_call_leave(struct kt_cpu *cpu, const struct kt_uprobe *probe, struct pt_regs *regs)
{
	const unsigned long sp = kt_user_entry_sp(regs);
	struct user_calls *calls = kt_slots_find(&probe->rule->slots, current->pid);
	const struct user_call *top;
	struct lane lane;

	if (!calls || !find_lane(&lane, cpu, probe->rule, calls))
		return;
	end_below(&lane, calls, sp);
	top = calls->count ? &calls->open[calls->count - 1] : NULL;
	if (top && top->sp == sp && top->label == probe->label) {
		calls->count--;
		end_call(&lane, top, true);
	}
	keep_or_release(&lane, calls);
}

/* Calls from before an exec end at the first moment that no kernel call lies within them. */
static void end_stale(struct kt_cpu *cpu, struct kt_rule *rule, struct user_calls *calls)
{
	struct lane lane;

	if (!calls->stale || !find_lane(&lane, cpu, rule, calls))
		return;
	end_below(&lane, calls, 0);
	keep_or_release(&lane, calls);
}

static void discard(struct kt_rule *rule, struct user_calls *calls)
{
	calls->count = 0;
	kt_slots_release(&rule->slots, calls);
}

void kt_user_calls_exec(struct kt_cpu *cpu, struct kt_rule *rule, pid_t old_tid)
{
	struct user_calls *calls = kt_slots_find(&rule->slots, old_tid);
	struct user_calls *moved;

	if (!calls)
		return;
	calls->stale = true;
	/* A thread that execs takes over the id of its leader. */
	if (old_tid != current->pid && (moved = kt_slots_claim(&rule->slots, current->pid))) {
		*moved = *calls;
		discard(rule, calls);
		calls = moved;
	}
	end_stale(cpu, rule, calls);
}

void kt_user_calls_switch(struct kt_cpu *cpu, struct kt_rule *rule, bool dead)
{
	struct user_calls *calls = kt_slots_find(&rule->slots, current->pid);

	if (calls && dead)
		discard(rule, calls);
	else if (calls)
		end_stale(cpu, rule, calls);
}
