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

struct kt_frame {
	unsigned long *slot;
	unsigned long ret;
	u32 sessions; /* those that recorded the entry */
	u8 context;
	bool edge; /* the start or end of an interrupt: see kt_cpu.edges */
};

struct kt_shadow {
	unsigned int depth;
	u32 key; /* as in struct ktrail_task_record */
	u32 home; /* its owner's place in the pool */
	bool pins; /* holds a reference to the module */
	u8 open[KTRAIL_MAX_SESSIONS][KTRAIL_CONTEXTS]; /* frames that each session recorded */
	u32 missed[KTRAIL_MAX_SESSIONS]; /* events dropped since the task's last record */
	struct kt_frame frames[KTRAIL_MAX_DEPTH];
};

#define KT_KEY_IDLE 0x80000000U

/* For the current task, inside kt_cpu_enter(). */
struct kt_shadow *kt_shadow_find(void);
struct kt_shadow *kt_shadow_claim(void);
void kt_shadow_disown(struct kt_shadow *shadow);
void kt_shadow_release(struct kt_shadow *shadow);
void kt_shadow_update_pin(struct kt_shadow *shadow);
u64 *kt_shadow_clock(void);
unsigned long kt_shadow_real_return(const struct kt_shadow *shadow, const unsigned long *slot);

/* Under kt_lock. */
int kt_shadow_start(void);
bool kt_shadow_restore_all(void);
void kt_shadow_stop(void);
void kt_shadow_forget_session(unsigned int session);
bool kt_shadow_next_holder(unsigned int *cursor, pid_t *tid);

/* While the CPU is down, with the hotplug lock held. */
void kt_shadow_reset_idle(unsigned int cpu);

#endif
