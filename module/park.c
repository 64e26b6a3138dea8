// SPDX-License-Identifier: GPL-2.0
/*
 * A shadow stack belongs to its task, except that while the task is parked, one visitor at a time
 * may take it. A task that is about to run again waits for the visitor, who has interrupts off.
 */
#include "compat/compat.h"
#include "engine.h"
#include "note.h"
#include "park.h"
#include "session.h"

void kt_park(struct kt_shadow *shadow, bool blocked)
{
	shadow->left = sched_clock();
	shadow->blocked = blocked;
	/* Pairs with the visitor's cmpxchg. */
	atomic_set_release(&shadow->state, KT_SHADOW_PARKED);
}

static bool is_holding(const struct kt_shadow *shadow, unsigned int session)
{
	return shadow->desk && shadow->desk->holds[session].open;
}

/*
 * The mark is made once the time is over: a task still makes a few calls after the scheduler has
 * announced that it is leaving.
 */
static void mark_time_off(struct kt_ring *ring, struct kt_shadow *shadow, u32 flags)
{
	KT_MARK(mark, KTRAIL_KIND_OFF_CPU, struct ktrail_off_cpu_record, sched_clock());
	struct ktrail_off_cpu_record *record =
		kt_mark_record(struct ktrail_off_cpu_record, &mark.event);

	record->since = shadow->left;
	record->flags = flags | (shadow->blocked ? KTRAIL_OFF_CPU_BLOCKED : 0);
	if (is_holding(shadow, ring->session->id) ? !kt_hold_mark(ring, shadow, &mark.event) :
						    !kt_ring_write(ring, shadow, &mark.event))
		kt_ring_count(ring, KTRAIL_LOSS_SWITCH);
}

void kt_unpark(struct kt_cpu *cpu, struct task_struct *next)
{
	struct kt_shadow *shadow = kt_shadow_find(next);
	struct kt_ring *ring;
	u32 left;
	int was;

	if (!shadow)
		return;
	while ((was = atomic_cmpxchg(&shadow->state, KT_SHADOW_PARKED, KT_SHADOW_RUNNING)) ==
	       KT_SHADOW_VISITED)
		cpu_relax();
	if (was != KT_SHADOW_PARKED)
		return;
	for_each_ring(cpu, ring, left) {
		if (!kt_shadow_has_calls(shadow, __ffs(left)))
			continue;
		kt_ring_change_task(ring);
		mark_time_off(ring, shadow, 0);
		kt_shadow_pass_time(shadow, ring->time);
		kt_ring_change_task(ring);
	}
}

struct visit {
	struct kt_session *session;
	bool end;
};

static void visit(const struct visit *what, struct kt_cpu *cpu, struct kt_shadow *shadow,
		  bool parked)
{
	const unsigned int session = what->session->id;
	struct kt_ring *ring = cpu->rings[session];

	kt_ring_change_task(ring);
	if (is_holding(shadow, session))
		kt_hold_show_if_due(ring, shadow, what->end);
	if (parked && what->end && !is_holding(shadow, session) &&
	    kt_shadow_has_calls(shadow, session))
		mark_time_off(ring, shadow, KTRAIL_OFF_CPU_STILL);
	kt_shadow_pass_time(shadow, ring->time);
	kt_ring_change_task(ring);
}

static bool visit_parked(const struct visit *what, struct kt_shadow *shadow)
{
	unsigned long flags;
	struct kt_cpu *cpu = kt_cpu_enter(&flags);
	bool away = false;

	if (atomic_cmpxchg(&shadow->state, KT_SHADOW_PARKED, KT_SHADOW_VISITED) ==
	    KT_SHADOW_PARKED) {
		away = !kt_task_on_cpu(shadow->task);
		if (away)
			visit(what, cpu, shadow, true);
		/* Pairs with the cmpxchg of the task, or of the next visitor. */
		atomic_set_release(&shadow->state, KT_SHADOW_PARKED);
	}
	kt_cpu_exit(cpu, flags);
	return away;
}

static void visit_running(void *what)
{
	unsigned long flags;
	struct kt_cpu *cpu = kt_cpu_enter(&flags);
	struct kt_shadow *shadow = kt_shadow_find(current);

	if (shadow)
		visit(what, cpu, shadow, false);
	kt_cpu_exit(cpu, flags);
}

/* A guess, from outside the shadow's task. */
static bool seems_due(const struct kt_shadow *shadow, unsigned int session, bool end)
{
	const struct kt_desk *desk = READ_ONCE(shadow->desk);

	if (end)
		return data_race(kt_shadow_has_calls(shadow, session));
	return desk &&
	       data_race(desk->holds[session].open && sched_clock() >= desk->holds[session].due);
}

/* Returns whether it passed over any task. */
static bool visit_all_parked(const struct visit *what)
{
	struct kt_shadow *shadow;
	unsigned int cursor = 0;
	bool running = false;

	while ((shadow = kt_shadow_next(&cursor))) {
		if (seems_due(shadow, what->session->id, what->end))
			running |= !visit_parked(what, shadow);
	}
	return running;
}

void kt_park_visit(struct kt_session *session, bool end)
{
	struct visit what = { session, end };

	lockdep_assert_held(&kt_lock);
	if (!session->recording || (!end && !session->hold_pool))
		return;
	if (!visit_all_parked(&what) || !session->hold_pool)
		return;
	on_each_cpu(visit_running, &what, true);
	/* Some may have left their CPUs in between. */
	visit_all_parked(&what);
}
