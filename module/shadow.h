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
 * pushes and pops, inside kt_cpu_enter().
 */
#ifndef KT_SHADOW_H
#define KT_SHADOW_H

#include <linux/sched.h>

#include "uapi/ktrail.h"

struct kt_desk;

struct kt_frame {
	unsigned long *slot;
	unsigned long ret;
	union {
		struct {
			u32 sessions; /* those that recorded the entry */
			u8 context;
			u8 notes; /* on the desk */
			u8 edge; /* what it adds to kt_shadow.edges */
			u8 zero;
		};
		u64 purpose; /* all of those at once */
	};
};

enum kt_shadow_state {
	KT_SHADOW_RUNNING,
	KT_SHADOW_PARKED,
	KT_SHADOW_VISITED,
};

struct kt_shadow {
	unsigned int depth;
	u32 key; /* as in struct ktrail_task_record */
	u32 home; /* its owner's place in the pool */
	bool pins; /* holds a reference to the module */
	bool blocked; /* as it last left the CPU, at @left */
	u8 edges; /* calls in flight that are part of an interrupt, unknown to preempt_count() */
	atomic_t state;
	u64 left;
	struct task_struct *task;
	struct kt_desk *desk; /* NULL until some rule needs notes */

	/* Sets of rules. */
	atomic_t inside; /* a call of one of their graphs' targets is in flight */
	atomic_t rootless; /* and its entry was dropped */
	atomic_t user_calls; /* a call of one of their user functions is in flight */
	atomic_t muted[KTRAIL_CONTEXTS]; /* a call that they exclude is in flight */

	/* Frames that each session recorded. */
	u8 open[KTRAIL_MAX_SESSIONS][KTRAIL_CONTEXTS] __aligned(4);
	u32 missed[KTRAIL_MAX_SESSIONS]; /* events dropped since the task's last record */
	struct kt_frame frames[KTRAIL_MAX_DEPTH];
};

/* An edge counts for 1, or for this if its interrupt struck a softirq. */
#define KT_EDGE_IN_SOFTIRQ 64

#define KT_KEY_IDLE 0x80000000U

static inline bool kt_shadow_in_use(const struct kt_shadow *shadow)
{
	return shadow->depth || atomic_read(&shadow->user_calls);
}

static inline bool kt_shadow_has_calls(const struct kt_shadow *shadow, unsigned int session)
{
	BUILD_BUG_ON(sizeof(shadow->open[session]) != sizeof(u32));
	return *(const u32 *)shadow->open[session];
}

/* Inside kt_cpu_enter(), for the current task or one that cannot run meanwhile. */
struct kt_shadow *kt_shadow_find(const struct task_struct *task);
struct kt_shadow *kt_shadow_claim(void);
void kt_shadow_disown(struct kt_shadow *shadow);
void kt_shadow_release(struct kt_shadow *shadow);
void kt_shadow_update_pin(struct kt_shadow *shadow);
u64 kt_shadow_time(const struct kt_shadow *shadow);
void kt_shadow_pass_time(const struct kt_shadow *shadow, u64 time);
void kt_shadow_forget_calls(struct kt_shadow *shadow, unsigned int session);
unsigned long kt_shadow_real_return(const struct kt_shadow *shadow, const unsigned long *slot);

/* Under kt_lock. */
unsigned int kt_shadow_capacity(void);
int kt_shadow_start(void);
int kt_shadow_start_desks(void);
bool kt_shadow_restore_all(void);
void kt_shadow_stop(void);
void kt_shadow_forget_session(unsigned int session);
void kt_shadow_forget_rules(u32 rules);
struct kt_shadow *kt_shadow_next(unsigned int *cursor);

/* While the CPU is down, with the hotplug lock held. */
void kt_shadow_reset_idle(unsigned int cpu);

#endif
