/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Shadow stacks keep the return addresses that the trampoline stands in for.
 *
 *	kernel stack			shadow stack
 *	| ...        |
 *	| trampoline | <--- slot ------ frames[0], ret: into f's caller
 *	| f's locals |
 *	| trampoline | <--- slot --+--- frames[1], ret: into f
 *	| h's locals |             +--- frames[2], ret: trampoline (g made a tail call to h)
 *
 * A task takes one from the pool at its first hooked call, and gives it back when it leaves the
 * CPU with no call in flight. Interrupts use that of the task they interrupt. Only the owner
 * pushes and pops, inside kt_cpu_enter(). While it is off the CPU, offcpu.h lets others in.
 */
#ifndef KT_CORE_SHADOW_H
#define KT_CORE_SHADOW_H

#include <linux/sched.h>

#include "core/call_data.h"
#include "core/pool.h"
#include "core/unwritten.h"
#include "uapi/ktrail.h"

struct kt_frame {
	unsigned long *slot;
	unsigned long ret;
	union {
		struct {
			u32 sessions; /* those that recorded the entry */
			u8 context;
			u8 data_count; /* on the call data stack */
			u8 irq_boundary; /* what it adds to kt_shadow.irq_boundaries */
			u8 zero;
		};
		u64 info; /* all of those at once */
	};
};

struct kt_shadow {
	unsigned int depth;
	u32 key; /* as in struct ktrail_task_record */
	u32 cpu; /* where its task last ran */
	bool pins; /* holds a reference to the module */
	bool blocked; /* as it last left the CPU, at @left */
	bool orphan; /* its task is gone, and it only waits for its backlogs to be drained */
	u8 irq_boundaries; /* calls in flight that belong to an interrupt, though not by preempt_count() */
	unsigned long state; /* offcpu.c's */
	u64 left;
	struct task_struct *task;

	/* Sets of rules. */
	atomic_t inside; /* a call of one of their graphs' targets is in flight */
	atomic_t root_dropped; /* and its entry was dropped */
	atomic_t user_calls; /* a call of one of their user functions is in flight */
	atomic_t excluded[KTRAIL_CONTEXTS]; /* a call that they exclude is in flight */

	atomic_t working[KTRAIL_CONTEXTS]; /* work that their calls have handed off is in flight */
	atomic_t waiting; /* they count the task among those that are off the CPU */
	atomic_t backlogs; /* the sessions whose events must go through backlog.c */

	/* Frames that each session recorded. */
	u8 open[KTRAIL_MAX_SESSIONS][KTRAIL_CONTEXTS] __aligned(4);
	u8 above_work
		[KTRAIL_MAX_SESSIONS]; /* those of them outside its innermost work, if it has any */
	u32 missed[KTRAIL_MAX_SESSIONS]; /* events dropped since the task's last record */
	struct kt_frame frames[KTRAIL_MAX_DEPTH];
	u32 labels[KTRAIL_MAX_DEPTH]; /* of the frames' functions */
	struct kt_pending pending[KTRAIL_MAX_SESSIONS];
	struct kt_data_stack data_stack;
};

/* An irq boundary counts for 1, or for this if its interrupt struck a softirq. */
#define KT_IRQ_BOUNDARY_IN_SOFTIRQ 64

#define KT_KEY_IDLE 0x80000000U

/* Of a task that is on this CPU or about to be, unless an exec has changed its id during a call. */
static inline u32 kt_task_key(const struct task_struct *task)
{
	return task->pid ?: KT_KEY_IDLE | raw_smp_processor_id();
}

/* A session's frames in all contexts. */
static inline u32 kt_shadow_open(const struct kt_shadow *shadow, u32 session)
{
	u32 context, count = 0;

	for (context = 0; context < KTRAIL_CONTEXTS; context++)
		count += shadow->open[session][context];
	return count;
}

extern struct kt_pool kt_shadows;

static inline bool kt_shadow_in_use(const struct kt_shadow *shadow)
{
	return shadow->depth || atomic_read(&shadow->user_calls) || atomic_read(&shadow->backlogs);
}

static inline u32 kt_shadow_working(const struct kt_shadow *shadow)
{
	u32 context, rules = 0;

	for (context = 0; context < KTRAIL_CONTEXTS; context++)
		rules |= atomic_read(&shadow->working[context]);
	return rules;
}

static inline bool kt_shadow_has_calls(const struct kt_shadow *shadow, unsigned int session)
{
	BUILD_BUG_ON(sizeof(shadow->open[session]) != sizeof(u32));
	return *(const u32 *)shadow->open[session];
}

/* Inside kt_cpu_enter() or under kt_lock. A running task's can only be read, and may change. */
static __always_inline struct kt_shadow *kt_shadow_find(const struct task_struct *task)
{
	return kt_pool_find(&kt_shadows, (unsigned long)task);
}

unsigned long kt_shadow_real_return(const struct kt_shadow *shadow, const unsigned long *slot);
const struct kt_frame *kt_shadow_frame_above(const struct kt_shadow *shadow, const void *word);

/* Inside kt_cpu_enter(), for the current task or one that cannot run meanwhile. */
struct kt_shadow *kt_shadow_claim(void);
void kt_shadow_release(struct kt_shadow *shadow);
void kt_shadow_drop_frames(struct kt_shadow *shadow);
void kt_shadow_pin(struct kt_shadow *shadow, bool pin);
u64 kt_shadow_time(const struct kt_shadow *shadow);
void kt_shadow_pass_time(const struct kt_shadow *shadow, u64 time);
void kt_shadow_forget_calls(struct kt_shadow *shadow, unsigned int session);

/* Under kt_lock. */
int kt_shadow_start(void);
void kt_shadow_stop(void);
void kt_shadow_await_exits(unsigned int session);
void kt_shadow_forget_session(unsigned int session);
void kt_shadow_forget_rules(u32 rules);

/* Under kt_lock or kt_pool_lock. Steps through those that are taken, while their owners go on. */
struct kt_shadow *kt_shadow_next(unsigned int *cursor);

#endif
