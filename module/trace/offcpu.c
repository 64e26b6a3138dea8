// SPDX-License-Identifier: GPL-2.0
/*
 * Tasks that are off the CPU with calls in flight. A shadow stack belongs to its task, but meanwhile
 * other code may lock it, with interrupts off. A task that is about to run again spins until it is
 * unlocked. The holder of the lock may free the shadow, so its state names the task too.
 */
#include <linux/sched/task.h>

#include "core/clock.h"
#include "core/cpu.h"
#include "core/event.h"
#include "core/pool.h"
#include "core/ring.h"
#include "core/session.h"
#include "core/shadow.h"
#include "core/worker.h"
#include "trace/backlog.h"
#include "trace/offcpu.h"
#include "trace/pending.h"

/* The state is 0, or the task's address plus one of these. */
#define OFF_CPU 1UL
#define LOCKED 2UL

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

void kt_offcpu_exit(struct kt_cpu *cpu, struct kt_shadow *shadow)
{
	struct kt_ring *ring;
	u32 left;

	for_each_ring(cpu, ring, left) {
		kt_pending_abandon(ring, shadow);
		if (kt_shadow_has_calls(shadow, __ffs(left)))
			kt_backlog_write_exit(ring, shadow);
	}
	kt_cpu_end_time_slice(cpu, shadow, true);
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

/*
 * The marker is made once the time is over: a task still makes a few calls after the scheduler has
 * announced that it is leaving.
 */
void kt_offcpu_write(struct kt_ring *ring, struct kt_shadow *shadow, u32 flags)
{
	KT_MARKER(marker, KTRAIL_KIND_OFF_CPU, struct ktrail_off_cpu_record, kt_clock());
	struct ktrail_off_cpu_record *record =
		kt_marker_record(struct ktrail_off_cpu_record, &marker.event);

	record->since = shadow->left;
	record->flags = flags | (shadow->blocked ? KTRAIL_OFF_CPU_BLOCKED : 0);
	if (!kt_pending_write(ring, shadow, &marker.event))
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
		kt_offcpu_write(ring, shadow, 0);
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
