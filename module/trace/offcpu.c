// SPDX-License-Identifier: GPL-2.0
/*
 * Tasks that are off the CPU with calls in flight. A shadow stack belongs to its task, but meanwhile
 * other code may lock it, with interrupts off. A task that is about to run again spins until it is
 * unlocked. The holder of the lock may free the shadow, so its state names the task too.
 */
#include <linux/sched/task.h>

#include "core/clock.h"
#include "core/lock.h"
#include "core/call_data.h"
#include "trace/offcpu.h"
#include "core/session.h"
#include "core/worker.h"

/* The state is 0, or the task's address plus one of these. */
#define OFF_CPU 1UL
#define LOCKED 2UL

/* So many pages of one task's are drained before the others get a turn. */
#define PAGES_PER_TURN 64

void kt_offcpu_unlock(struct kt_shadow *shadow)
{
	/* Pairs with the cmpxchg of the task, or of whoever locks it next. */
	smp_store_release(&shadow->state, (unsigned long)shadow->task | OFF_CPU);
}

void kt_offcpu_begin(struct kt_shadow *shadow, bool blocked)
{
	shadow->left = kt_clock();
	shadow->blocked = blocked;
	kt_offcpu_unlock(shadow);
}

/* Its records still need the task's name and ids. */
void kt_offcpu_orphan(struct kt_shadow *shadow)
{
	get_task_struct(shadow->task);
	kt_pool_disown(shadow);
	shadow->orphan = true;
	kt_offcpu_unlock(shadow);
	kt_worker_wake();
}

bool kt_offcpu_trylock(struct kt_shadow *shadow)
{
	const unsigned long state = READ_ONCE(shadow->state);

	if (!(state & OFF_CPU) || cmpxchg(&shadow->state, state, state - OFF_CPU + LOCKED) != state)
		return false;
	/* A task makes a few more calls after kt_offcpu_begin(). An offline CPU keeps its idle task. */
	if (!kt_task_on_cpu(shadow->task) || (shadow->orphan && !shadow->task->pid))
		return true;
	kt_offcpu_unlock(shadow);
	return false;
}

static bool has_pending(const struct kt_shadow *shadow, unsigned int session)
{
	return shadow->data_stack->pending[session].open;
}

/*
 * The marker is made once the time is over: a task still makes a few calls after the scheduler has
 * announced that it is leaving.
 */
static void write_time_off(struct kt_ring *ring, struct kt_shadow *shadow, u32 flags)
{
	KT_MARKER(marker, KTRAIL_KIND_OFF_CPU, struct ktrail_off_cpu_record, kt_clock());
	struct ktrail_off_cpu_record *record =
		kt_marker_record(struct ktrail_off_cpu_record, &marker.event);

	record->since = shadow->left;
	record->flags = flags | (shadow->blocked ? KTRAIL_OFF_CPU_BLOCKED : 0);
	if (has_pending(shadow, ring->session->id) ?
		    !kt_pending_add_marker(ring, shadow, &marker.event) :
		    !kt_backlog_write(ring, shadow, &marker.event))
		kt_ring_count(ring, KTRAIL_LOSS_SWITCH);
}

bool kt_offcpu_take_back(struct kt_shadow *shadow, const struct task_struct *task)
{
	const unsigned long off_cpu = (unsigned long)task | OFF_CPU;
	unsigned long was;

	while ((was = cmpxchg(&shadow->state, off_cpu, 0)) == ((unsigned long)task | LOCKED))
		cpu_relax();
	return was == off_cpu;
}

void kt_offcpu_end(struct kt_cpu *cpu, struct task_struct *next)
{
	struct kt_shadow *shadow = kt_shadow_find(next);
	struct kt_ring *ring;
	u32 left;

	if (!shadow || !kt_offcpu_take_back(shadow, next))
		return;
	WRITE_ONCE(shadow->cpu, raw_smp_processor_id());
	for_each_ring(cpu, ring, left) {
		if (!kt_shadow_has_calls(shadow, __ffs(left)))
			continue;
		kt_ring_change_task(ring);
		write_time_off(ring, shadow, 0);
		kt_shadow_pass_time(shadow, ring->time);
		kt_ring_change_task(ring);
	}
}

bool kt_offcpu_visit(struct kt_shadow *shadow, kt_visitor *visitor, void *data)
{
	struct task_struct *gone = NULL;
	unsigned long flags;
	struct kt_cpu *cpu = kt_cpu_enter(&flags);
	const bool off_cpu = kt_offcpu_trylock(shadow);

	if (off_cpu) {
		if (shadow->orphan)
			kt_shadow_drop_frames(shadow);
		kt_cpu_change_task(cpu);
		visitor(cpu, shadow, data);
		kt_cpu_end_time_slice(cpu, shadow, false);
		kt_cpu_change_task(cpu);
		if (kt_shadow_in_use(shadow)) {
			kt_offcpu_unlock(shadow);
		} else {
			gone = shadow->orphan ? shadow->task : NULL;
			kt_shadow_release(shadow);
		}
	}
	kt_cpu_exit(cpu, flags);
	if (gone)
		put_task_struct(gone);
	return off_cpu;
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
		kt_cpu_unload_task(cpu);
		kt_cpu_change_task(cpu);
	}
	kt_cpu_exit(cpu, flags);
}

/* Wherever the task is. False if it was just then between the two states. */
static bool visit_anywhere(struct kt_shadow *shadow, kt_visitor *visitor, void *data)
{
	struct visit visit = { shadow, visitor, data };

	cond_resched();
	if (kt_offcpu_visit(shadow, visitor, data))
		return true;
	smp_call_function_single(READ_ONCE(shadow->cpu), visit_running, &visit, true);
	return visit.done;
}

/* From outside the shadow's task, so only a guess. */
static const struct kt_pending *pending_of(const struct kt_shadow *shadow, unsigned int session)
{
	static const struct kt_pending none;
	const struct kt_data_stack *data_stack = READ_ONCE(shadow->data_stack);

	return data_stack ? &data_stack->pending[session] : &none;
}

/* Returns one of @sessions that has events of the task's in a backlog, as a set. */
static u32 first_backlog(const struct kt_shadow *shadow, u32 sessions)
{
	u32 left = atomic_read(&shadow->backlogs) & sessions;

	while (left && !READ_ONCE(pending_of(shadow, __ffs(left))->backlog.chain.first))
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

bool kt_flush_backlogs(void)
{
	u32 turn, sessions = READ_ONCE(kt_cpu_sessions);
	struct kt_shadow *shadow;
	unsigned int cursor = 0;
	bool left = false;

	mutex_lock(&kt_pool_lock);
	while ((shadow = kt_shadow_next(&cursor))) {
		for (turn = 0; turn < PAGES_PER_TURN && first_backlog(shadow, sessions); turn++)
			visit_anywhere(shadow, drain, &sessions);
		left |= turn == PAGES_PER_TURN;
	}
	mutex_unlock(&kt_pool_lock);
	return left;
}

static void keep_if_due(struct kt_cpu *cpu, struct kt_shadow *shadow, void *session)
{
	kt_pending_keep_if_due(cpu->rings[*(u32 *)session], shadow);
}

static void abandon(struct kt_cpu *cpu, struct kt_shadow *shadow, void *session)
{
	kt_pending_abandon(cpu->rings[*(u32 *)session], shadow);
}

static void write_still_off(struct kt_cpu *cpu, struct kt_shadow *shadow, void *session)
{
	if (kt_shadow_has_calls(shadow, *(u32 *)session))
		write_time_off(cpu->rings[*(u32 *)session], shadow, KTRAIL_OFF_CPU_STILL);
}

static void keep_overdue(struct kt_shadow *shadow, u32 session)
{
	const struct kt_pending *pending = pending_of(shadow, session);

	if (data_race(pending->open && kt_clock() >= pending->due))
		visit_anywhere(shadow, keep_if_due, &session);
}

/*
 * The session takes no new calls. A running task may be moving its tree to its backlog at this
 * moment, so each pass ends by waiting for that.
 */
static void finish(u32 session)
{
	u32 sessions = BIT(session);
	struct kt_shadow *shadow;
	unsigned int cursor = 0;

	while ((shadow = kt_shadow_next(&cursor))) {
		while (READ_ONCE(pending_of(shadow, session)->open))
			visit_anywhere(shadow, abandon, &session);
	}
	kt_cpu_sync();
	for (cursor = 0; (shadow = kt_shadow_next(&cursor));) {
		while (first_backlog(shadow, sessions))
			visit_anywhere(shadow, drain, &sessions);
	}
	kt_cpu_sync();
}

void kt_flush_session(struct kt_session *session, bool end)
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
			keep_overdue(shadow, id);
		else if (data_race(kt_shadow_has_calls(shadow, id)))
			kt_offcpu_visit(shadow, write_still_off, &id);
	}
	/* A reader that asks how things stand expects to find them in the rings. */
	while (!end && session->standing && kt_flush_backlogs() && !fatal_signal_pending(current))
		;
}
