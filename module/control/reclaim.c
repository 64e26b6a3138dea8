// SPDX-License-Identifier: GPL-2.0
/*
 * Frees the shadow stacks that no rule needs. A task may sleep for ever in a call that nobody wants
 * any more. It gets its return addresses back while it is off its CPU, so the machine goes on
 * meanwhile, and then its shadow stack is free.
 */
#include <linux/workqueue.h>

#include "arch.h"
#include "control/reclaim.h"
#include "control/rule.h"
#include "control/sweep.h"
#include "control/tracing.h"
#include "core/clock.h"
#include "core/cpu.h"
#include "core/event.h"
#include "core/lock.h"
#include "core/pool.h"
#include "core/ring.h"
#include "core/rule.h"
#include "core/shadow.h"
#include "symbols/label.h"
#include "trace/backlog.h"
#include "trace/hooks.h"
#include "trace/offcpu.h"
#include "trace/pending.h"
#include "trace/restore.h"

#define LONGEST_DELAY (10 * HZ)

static void retry(struct work_struct *unused);
static DECLARE_DELAYED_WORK(work, retry);

/* Under kt_lock. */
static unsigned long delay;
static unsigned int last_left;

/* The labels of the functions that are still targets, or excluded, are marked. */
static bool is_needed(const struct kt_shadow *shadow)
{
	unsigned int depth = READ_ONCE(shadow->depth);

	while (depth--) {
		const struct kt_frame *frame = &shadow->frames[depth];

		if ((frame->sessions || frame->data_count) &&
		    kt_label_is_marked(shadow->labels[depth]))
			return true;
	}
	return atomic_read(&shadow->user_calls) || kt_shadow_working(shadow);
}

/* Tells each session that the task's open calls will get no returns. */
static void end_calls(struct kt_cpu *cpu, struct kt_shadow *shadow)
{
	struct kt_event event;
	struct kt_ring *ring;
	u32 left, context;

	for_each_ring(cpu, ring, left) {
		kt_pending_abandon(ring, shadow);
		for (context = KTRAIL_CONTEXTS; context--;) {
			u8 *open = &shadow->open[__ffs(left)][context];

			/* Behind a backlog each event moves a page, so the outermost must do. */
			if (*open && atomic_read(&shadow->backlogs))
				*open = 1;
			while (*open) {
				kt_event_init(&event,
					      KTRAIL_HEAD(KTRAIL_TYPE_UNTIMED, context, --*open,
							  KTRAIL_UNTIMED_UNHOOKED),
					      0, kt_clock());
				if (!kt_backlog_write(ring, shadow, &event))
					kt_ring_drop(ring, shadow, KTRAIL_LOSS_RETURN);
			}
		}
	}
	kt_shadow_drop_frames(shadow);
}

static void restore(struct kt_cpu *cpu, struct kt_shadow *shadow, void *unused)
{
	if (!is_needed(shadow) && kt_arch_restore(shadow))
		end_calls(cpu, shadow);
}

/* Returns how many are left that nobody needs, and sets @cpu to one where such a task is running. */
static unsigned int restore_all(int *cpu)
{
	const struct kt_hook *hook = kt_hook_table->hooks;
	unsigned int cursor = 0, left = 0;
	struct kt_shadow *shadow;

	kt_label_unmark_all();
	for (; hook <= kt_hook_table->hooks + kt_hook_table->mask; hook++) {
		if ((hook->rules | hook->excluded) & kt_rules_known)
			kt_label_mark(hook->label);
	}
	kt_cpu_sync();
	while ((shadow = kt_shadow_next(&cursor))) {
		bool visited;

		/* While there are rules, a running task often has one with nothing on it. */
		if (data_race(is_needed(shadow)))
			continue;
		visited = kt_offcpu_visit(shadow, restore, NULL);
		if (!kt_pool_at(&kt_shadows, cursor - 1) ||
		    (kt_rules_known && !READ_ONCE(shadow->depth)))
			continue;
		left++;
		if (!visited)
			*cpu = READ_ONCE(shadow->cpu);
		cond_resched();
	}
	return left;
}

/* A task that never leaves its CPU, such as the idle one, must do so when the retry runs there. */
static void restore_or_retry(void)
{
	int cpu = WORK_CPU_UNBOUND;
	const unsigned int left = restore_all(&cpu);

	delay = left < last_left ? 1 : min_t(unsigned long, 2 * delay, LONGEST_DELAY);
	last_left = left;
	if (!left)
		kt_tracing_retire_if_unused();
	else if (cpu == WORK_CPU_UNBOUND || !cpu_online(cpu))
		schedule_delayed_work(&work, delay);
	else
		schedule_delayed_work_on(cpu, &work, delay);
}

static void reclaim(bool changed)
{
	lockdep_assert_held(&kt_lock);
	if (changed) {
		last_left = UINT_MAX;
		cancel_delayed_work(&work);
	}
	restore_or_retry();
	kt_rule_plan_pools();
	kt_sweep();
}

void kt_reclaim(void)
{
	reclaim(true);
}

static void retry(struct work_struct *unused)
{
	mutex_lock(&kt_lock);
	reclaim(false);
	mutex_unlock(&kt_lock);
}

void kt_reclaim_soon(void)
{
	kt_sweep_request();
	schedule_delayed_work(&work, 0);
}

/* It mostly starts afresh when its CPU comes back, but under Xen it may return. */
static void end_idle(struct kt_cpu *cpu, struct kt_shadow *shadow)
{
	kt_offcpu_take_back(shadow, shadow->task);
	if (KT_ARCH_PUSHED)
		kt_arch_restore(shadow);
	kt_cpu_change_task(cpu);
	end_calls(cpu, shadow);
	kt_offcpu_exit(cpu, shadow);
	kt_cpu_change_task(cpu);
	if (kt_shadow_in_use(shadow))
		kt_offcpu_orphan(shadow);
	else
		kt_shadow_release(shadow);
}

/* No tracepoint tells of a CPU's last switch, from its stopper to its idle task. */
void kt_reclaim_cpu(unsigned int id)
{
	const struct kt_cpu *dead = per_cpu_ptr(&kt_cpus, id);
	unsigned long flags;
	struct kt_cpu *cpu = kt_cpu_enter(&flags);
	struct kt_shadow *idle = kt_shadow_find(dead->idle), *last = kt_shadow_find(dead->arriving);

	if (last && last != idle)
		kt_offcpu_begin(last, true);
	if (idle)
		end_idle(cpu, idle);
	kt_cpu_reset(id);
	kt_cpu_exit(cpu, flags);
}

void kt_reclaim_exit(void)
{
	cancel_delayed_work_sync(&work);
}
