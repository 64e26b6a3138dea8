// SPDX-License-Identifier: GPL-2.0
/*
 * While a task with open calls is off its CPU, records the switches and wake-ups of all tasks. From
 * those the reader finds what the task was waiting for, and what that was waiting for in turn.
 */
#include "core/interest.h"
#include "core/ring.h"
#include "core/session.h"
#include "follow/work.h"

static void write(struct kt_cpu *cpu, const struct kt_rule *rule, enum ktrail_sched_step step,
		  u32 other, const struct kt_origin *origin)
{
	struct kt_ring *ring = cpu->rings[rule->session];
	const struct kt_shadow *shadow = kt_shadow_find(current);
	const bool idle = !current->pid && origin->context == KTRAIL_CONTEXT_TASK;
	const u32 stack = idle ? 0 : kt_origin_stack(origin, rule, shadow);
	struct ktrail_sched_record *record =
		kt_ring_begin(ring, KTRAIL_KIND_SCHED, sizeof(*record));

	if (!record) {
		kt_ring_count(ring, KTRAIL_LOSS_SWITCH);
		return;
	}
	kt_session_name_task(ring->session, &record->task, current, kt_task_key(current));
	record->other = other;
	record->stack = stack;
	record->step = step;
	record->context = origin->context;
	kt_ring_commit(ring, sizeof(*record));
}

void kt_waits_switch(struct kt_cpu *cpu, struct kt_rule *rule, unsigned int state,
		     const struct task_struct *next, const struct kt_origin *origin)
{
	struct kt_shadow *shadow = cpu->ignored == current ? NULL : kt_shadow_find(current);
	struct kt_work_state *work = rule->own;

	if (shadow && state != TASK_DEAD && kt_shadow_has_calls(shadow, rule->session) &&
	    !(atomic_fetch_or(rule->bit, &shadow->waiting) & rule->bit)) {
		atomic_inc(&work->waiting);
		kt_interest_get(rule);
	}
	if (!atomic_read(&work->waiting))
		return;
	write(cpu, rule, state == TASK_RUNNING ? KTRAIL_SCHED_PREEMPTED : KTRAIL_SCHED_BLOCKED,
	      kt_task_key(next), origin);
	shadow = kt_shadow_find(next);
	if (shadow && atomic_fetch_andnot(rule->bit, &shadow->waiting) & rule->bit) {
		atomic_dec(&work->waiting);
		kt_interest_put(rule);
	}
}

/* With no @woken, the current task has just been given the CPU. */
void kt_waits_observe(struct kt_entry *entry, struct kt_rule *rule, const struct task_struct *woken)
{
	const struct kt_work_state *work = rule->own;

	if (!atomic_read(&work->waiting))
		return;
	if (woken)
		write(entry->cpu, rule,
		      woken->in_iowait ? KTRAIL_SCHED_WAKES_FROM_IO : KTRAIL_SCHED_WAKES,
		      woken->pid, &entry->source.origin);
	else if (current->pid)
		write(entry->cpu, rule, KTRAIL_SCHED_RESUMED, 0, &entry->source.origin);
}
