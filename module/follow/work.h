/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Handed-off work. Every kind comes down to a callback and its first argument: the work starts when
 * that function is entered with that argument, and ends when it returns. A *link* joins it to the call
 * that handed it off.
 *
 * handoffs.c knows where the kernel hands work off, links.c keeps the links, waits.c explains the
 * waits of recorded calls, and work.c makes a kind of rule of the three.
 */
#ifndef KT_FOLLOW_WORK_H
#define KT_FOLLOW_WORK_H

#include "core/rule.h"
#include "trace/slow_path.h"

enum kt_handoff_action {
	KT_NO_ACTION,
	/* These hand work off. They differ in what it means if the same work is linked already. */
	KT_REPLACES, /* that will not run */
	KT_JOINS, /* it runs once for both */
	KT_PASSES_ON, /* it is the same hand-off, on its way through the layers */

	KT_CANCELS, /* unless it starts all the same, as a timer does that has been taken off its list */
	KT_BATCHES,
	KT_WAKES, /* the task that is the object */
	KT_RESUMES,
};

/* What a call at an observed hook does. */
struct kt_handoff {
	enum kt_handoff_action action;
	enum ktrail_via via;
	unsigned long object;
	unsigned long callback;
	u32 cpu; /* 1 + the only one that may run it, or 0 */
};

#define KT_MAX_HANDOFF_ROWS 32
#define KT_MAX_HOUSEKEEPERS 20

/* A rule's own data. */
struct kt_work_state {
	/* By the rows of handoffs.c. Those that this kernel lacks are 0. */
	unsigned long sites[KT_MAX_HANDOFF_ROWS];
	unsigned long callbacks[KT_MAX_HANDOFF_ROWS];
	unsigned long housekeepers[KT_MAX_HOUSEKEEPERS];

	atomic_t last_link ____cacheline_aligned;
	atomic_t waiting ____cacheline_aligned; /* tasks with open calls that are off the CPU */
};

/* handoffs.c. The first is under kt_lock, and the rest of this file inside kt_cpu_enter(). */
int kt_handoffs_select(struct kt_rule *rule, struct kt_object *object);
bool kt_handoff_read(const struct kt_rule *rule, const struct kt_entry *entry,
		     struct kt_handoff *handoff);
bool kt_handoff_is_housekeeping(const struct kt_rule *rule, const struct kt_hook *callback);

/* links.c */
void kt_link_observe(struct kt_entry *entry, struct kt_rule *rule,
		     const struct kt_handoff *handoff);
bool kt_link_is_due(const struct kt_entry *entry, struct kt_rule *rule);
bool kt_link_start(struct kt_entry *entry, struct kt_rule *rule);
void kt_link_finish(struct kt_cpu *cpu, struct kt_rule *rule, struct kt_call_data *data,
		    const struct kt_source *source);

/* Under kt_lock. The last ends the links that were cancelled a while ago, or all. */
int kt_links_alloc(struct kt_rule *rule, u32 bytes);
void kt_links_mark_hooks(struct kt_rule *rule, struct kt_hook_table *table);
void kt_links_sweep(struct kt_rule *rule, bool all);

/* waits.c */
void kt_waits_switch(struct kt_cpu *cpu, struct kt_rule *rule, unsigned int state,
		     const struct task_struct *next, const struct kt_origin *origin);
void kt_waits_observe(struct kt_entry *entry, struct kt_rule *rule,
		      const struct task_struct *woken);

#endif
