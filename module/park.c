// SPDX-License-Identifier: GPL-2.0
/*
 * A shadow stack belongs to its task, except that while the task is parked, one visitor at a time
 * may take it. A task that is about to run again spins until the visitor, who has interrupts off,
 * is done. The visitor may free the shadow, so its state names the task too.
 */
#include <linux/sched/task.h>

#include "clock.h"
#include "engine.h"
#include "note.h"
#include "park.h"
#include "session.h"
#include "worker.h"

/* The state is 0, or the task's address plus one of these. */
#define PARKED 1UL
#define VISITED 2UL

/* So many pages of one task's are drained before the others get a turn. */
#define TURN 64

void kt_park_end_visit(struct kt_shadow *shadow)
{
	/* Pairs with the cmpxchg of the task, or of the next visitor. */
	smp_store_release(&shadow->state, (unsigned long)shadow->task | PARKED);
}

void kt_park(struct kt_shadow *shadow, bool blocked)
{
	shadow->left = kt_clock();
	shadow->blocked = blocked;
	kt_park_end_visit(shadow);
}

/* Its records still need the task's name and ids. */
void kt_park_orphan(struct kt_shadow *shadow)
{
	get_task_struct(shadow->task);
	kt_slots_disown(shadow);
	shadow->orphan = true;
	kt_park_end_visit(shadow);
	kt_worker_wake();
}

bool kt_park_begin_visit(struct kt_shadow *shadow)
{
	const unsigned long state = READ_ONCE(shadow->state);

	if (!(state & PARKED) || cmpxchg(&shadow->state, state, state - PARKED + VISITED) != state)
		return false;
	/* A task makes a few more calls after it is parked. An offline CPU keeps its idle task. */
	if (!kt_task_on_cpu(shadow->task) || (shadow->orphan && !shadow->task->pid))
		return true;
	kt_park_end_visit(shadow);
	return false;
}

static bool is_holding(const struct kt_shadow *shadow, unsigned int session)
{
	return shadow->desk->holds[session].open;
}

/*
 * The mark is made once the time is over: a task still makes a few calls after the scheduler has
 * announced that it is leaving.
 */
static void mark_time_off(struct kt_ring *ring, struct kt_shadow *shadow, u32 flags)
{
	KT_MARK(mark, KTRAIL_KIND_OFF_CPU, struct ktrail_off_cpu_record, kt_clock());
	struct ktrail_off_cpu_record *record =
		kt_mark_record(struct ktrail_off_cpu_record, &mark.event);

	record->since = shadow->left;
	record->flags = flags | (shadow->blocked ? KTRAIL_OFF_CPU_BLOCKED : 0);
	if (is_holding(shadow, ring->session->id) ? !kt_hold_mark(ring, shadow, &mark.event) :
						    !kt_backlog_write(ring, shadow, &mark.event))
		kt_ring_count(ring, KTRAIL_LOSS_SWITCH);
}

bool kt_park_end(struct kt_shadow *shadow, const struct task_struct *task)
{
	const unsigned long parked = (unsigned long)task | PARKED;
	unsigned long was;

	while ((was = cmpxchg(&shadow->state, parked, 0)) == ((unsigned long)task | VISITED))
		cpu_relax();
	return was == parked;
}

void kt_unpark(struct kt_cpu *cpu, struct task_struct *next)
{
	struct kt_shadow *shadow = kt_shadow_find(next);
	struct kt_ring *ring;
	u32 left;

	if (!shadow || !kt_park_end(shadow, next))
		return;
	WRITE_ONCE(shadow->cpu, raw_smp_processor_id());
	for_each_ring(cpu, ring, left) {
		if (!kt_shadow_has_calls(shadow, __ffs(left)))
			continue;
		kt_ring_change_task(ring);
		mark_time_off(ring, shadow, 0);
		kt_shadow_pass_time(shadow, ring->time);
		kt_ring_change_task(ring);
	}
}

bool kt_park_visit_parked(struct kt_shadow *shadow, kt_visitor *visitor, void *data)
{
	struct task_struct *gone = NULL;
	unsigned long flags;
	struct kt_cpu *cpu = kt_cpu_enter(&flags);
	const bool parked = kt_park_begin_visit(shadow);

	if (parked) {
		if (shadow->orphan)
			kt_shadow_drop_frames(shadow);
		kt_cpu_change_task(cpu);
		visitor(cpu, shadow, data);
		kt_cpu_hand_over(cpu, shadow, false);
		kt_cpu_change_task(cpu);
		if (kt_shadow_in_use(shadow)) {
			kt_park_end_visit(shadow);
		} else {
			gone = shadow->orphan ? shadow->task : NULL;
			kt_shadow_release(shadow);
		}
	}
	kt_cpu_exit(cpu, flags);
	if (gone)
		put_task_struct(gone);
	return parked;
}

struct visit {
	struct kt_shadow *shadow;
	kt_visitor *visitor;
	void *data;
	bool done;
};

static void visit_running(void *info)
{
	struct visit *visit = info;
	unsigned long flags;
	struct kt_cpu *cpu = kt_cpu_enter(&flags);

	visit->done = kt_shadow_find(current) == visit->shadow;
	if (visit->done) {
		kt_cpu_change_task(cpu);
		visit->visitor(cpu, visit->shadow, visit->data);
		kt_cpu_forget(cpu);
		kt_cpu_change_task(cpu);
	}
	kt_cpu_exit(cpu, flags);
}

/* Wherever the task is. False if it was just then between the two states. */
static bool visit_anywhere(struct kt_shadow *shadow, kt_visitor *visitor, void *data)
{
	struct visit visit = { shadow, visitor, data };

	cond_resched();
	if (kt_park_visit_parked(shadow, visitor, data))
		return true;
	smp_call_function_single(READ_ONCE(shadow->cpu), visit_running, &visit, true);
	return visit.done;
}

/* From outside the shadow's task, so only a guess. */
static const struct kt_hold *peek(const struct kt_shadow *shadow, unsigned int session)
{
	static const struct kt_hold none;
	const struct kt_desk *desk = READ_ONCE(shadow->desk);

	return desk ? &desk->holds[session] : &none;
}

/* Returns one of @sessions that has events of the task's in a backlog, as a set. */
static u32 first_backlog(const struct kt_shadow *shadow, u32 sessions)
{
	u32 left = atomic_read(&shadow->backlogs) & sessions;

	while (left && !READ_ONCE(peek(shadow, __ffs(left))->backlog.chain.first))
		left &= left - 1;
	return left & -left;
}

static void drain(struct kt_cpu *cpu, struct kt_shadow *shadow, void *sessions)
{
	const u32 first = first_backlog(shadow, *(u32 *)sessions);
	struct kt_ring *ring = first ? READ_ONCE(cpu->rings[__ffs(first)]) : NULL;

	if (ring)
		kt_backlog_drain(ring, shadow);
}

bool kt_park_drain_some(void)
{
	u32 turn, sessions = READ_ONCE(kt_cpu_sessions);
	struct kt_shadow *shadow;
	unsigned int cursor = 0;
	bool left = false;

	mutex_lock(&kt_pool_lock);
	while ((shadow = kt_shadow_next(&cursor))) {
		for (turn = 0; turn < TURN && first_backlog(shadow, sessions); turn++)
			visit_anywhere(shadow, drain, &sessions);
		left |= turn == TURN;
	}
	mutex_unlock(&kt_pool_lock);
	return left;
}

static void show_if_due(struct kt_cpu *cpu, struct kt_shadow *shadow, void *session)
{
	kt_hold_show_if_due(cpu->rings[*(u32 *)session], shadow);
}

static void abandon(struct kt_cpu *cpu, struct kt_shadow *shadow, void *session)
{
	kt_hold_abandon(cpu->rings[*(u32 *)session], shadow);
}

static void mark_still_off(struct kt_cpu *cpu, struct kt_shadow *shadow, void *session)
{
	if (kt_shadow_has_calls(shadow, *(u32 *)session))
		mark_time_off(cpu->rings[*(u32 *)session], shadow, KTRAIL_OFF_CPU_STILL);
}

static void show_overdue(struct kt_shadow *shadow, u32 session)
{
	const struct kt_hold *hold = peek(shadow, session);

	if (data_race(hold->open && kt_clock() >= hold->due))
		visit_anywhere(shadow, show_if_due, &session);
}

/*
 * The session takes no new calls. A running task may be moving its hold to its backlog at this
 * moment, so each pass ends by waiting for that.
 */
static void finish(u32 session)
{
	u32 sessions = BIT(session);
	struct kt_shadow *shadow;
	unsigned int cursor = 0;

	while ((shadow = kt_shadow_next(&cursor))) {
		while (READ_ONCE(peek(shadow, session)->open))
			visit_anywhere(shadow, abandon, &session);
	}
	kt_cpu_sync();
	for (cursor = 0; (shadow = kt_shadow_next(&cursor));) {
		while (first_backlog(shadow, sessions))
			visit_anywhere(shadow, drain, &sessions);
	}
	kt_cpu_sync();
}

void kt_park_visit(struct kt_session *session, bool end)
{
	struct kt_shadow *shadow;
	unsigned int cursor = 0;
	u32 id = session->id;

	lockdep_assert_held(&kt_lock);
	if (!session->recording || (!end && !session->chain_pool))
		return;
	if (end && session->chain_pool)
		finish(id);
	while ((shadow = kt_shadow_next(&cursor))) {
		if (!end)
			show_overdue(shadow, id);
		else if (data_race(kt_shadow_has_calls(shadow, id)))
			kt_park_visit_parked(shadow, mark_still_off, &id);
	}
	/* A reader that asks how things stand expects to find them in the rings. */
	while (!end && session->standing && kt_park_drain_some() && !fatal_signal_pending(current))
		;
}
