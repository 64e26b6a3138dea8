// SPDX-License-Identifier: GPL-2.0
/* Moves other tasks' pending trees and backlogs to the rings, whether the tasks run or not. */
#include "control/flush.h"
#include "core/clock.h"
#include "core/cpu.h"
#include "core/lock.h"
#include "core/ring.h"
#include "core/session.h"
#include "core/shadow.h"
#include "core/unwritten.h"
#include "trace/backlog.h"
#include "trace/offcpu.h"
#include "trace/pending.h"

/* So many pages of one task's are drained before the others get a turn. */
#define PAGES_PER_TURN 64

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
	return &shadow->pending[session];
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
		kt_offcpu_write(cpu->rings[*(u32 *)session], shadow, KTRAIL_OFF_CPU_STILL);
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
