// SPDX-License-Identifier: GPL-2.0
/* Filling and clearing the per-CPU state: once per time slice, not once per call. */
#include <linux/cpu.h>
#include <linux/smp.h>

#include "cpu.h"
#include "ring.h"
#include "rule.h"
#include "shadow.h"

DEFINE_PER_CPU_ALIGNED(struct kt_cpu, kt_cpus);
u32 kt_cpu_sessions;

#define for_each_ring(cpu, ring, left)                                  \
	for (left = READ_ONCE(kt_cpu_sessions); left; left &= left - 1) \
		for (ring = READ_ONCE((cpu)->rings[__ffs(left)]); ring; ring = NULL)

/* Has each ring name the task before its next record. */
void kt_cpu_introduce(struct kt_cpu *cpu)
{
	struct kt_ring *ring;
	u32 left;

	/* An exec can change a thread's id, but a return must have the key that its entry had. */
	if (!cpu->shadow->depth)
		WRITE_ONCE(cpu->shadow->key, current->pid ?: KT_KEY_IDLE | raw_smp_processor_id());
	cpu->tid = cpu->shadow->key == current->pid || !current->pid ? current->pid : -1;
	memcpy(cpu->comm, kt_current_comm(), sizeof(cpu->comm));
	for_each_ring(cpu, ring, left)
		kt_ring_change_task(ring);
}

void kt_cpu_adopt(struct kt_cpu *cpu)
{
	u32 any;

	cpu->task = current;
	cpu->shadow = kt_shadow_find();
	if (cpu->shadow)
		kt_cpu_introduce(cpu);
	any = kt_rule_select(cpu->rules, &cpu->recheck);
	WRITE_ONCE(cpu->bystander, any ? NULL : current);
}

/* The task has recorded its last on this CPU for now. */
static void hand_over(struct kt_cpu *cpu, struct kt_shadow *shadow, bool dead)
{
	u64 *clock = kt_shadow_clock();
	struct kt_ring *ring;
	u32 left;

	for_each_ring(cpu, ring, left) {
		unsigned int session = __ffs(left);

		if (dead && memchr_inv(shadow->open[session], 0, sizeof(shadow->open[session])))
			kt_ring_mark_exit(ring, shadow);
		if (ring->time > READ_ONCE(*clock))
			WRITE_ONCE(*clock, ring->time);
		if (shadow->missed[session] && (dead || !shadow->depth)) {
			atomic_add(shadow->missed[session], &ring->missed);
			shadow->missed[session] = 0;
		}
	}
}

void kt_cpu_forget(struct kt_cpu *cpu)
{
	struct kt_shadow *shadow = cpu->task == current ? cpu->shadow : NULL;

	if (shadow) {
		hand_over(cpu, shadow, false);
		if (!shadow->depth)
			kt_shadow_release(shadow);
	}
	WRITE_ONCE(cpu->bystander, NULL);
	cpu->task = NULL;
}

/*
 * A dead task still makes a few calls on its way off the CPU, and the one that brought us here
 * may be hooked. Its task_struct can be reused soon after. So its shadow leaves the pool's index
 * now, stays with the CPU, and is released once another task runs there.
 */
static void bury(struct kt_cpu *cpu)
{
	if (cpu->task != current)
		kt_cpu_adopt(cpu);
	if (cpu->shadow) {
		hand_over(cpu, cpu->shadow, true);
		kt_shadow_disown(cpu->shadow);
		cpu->dying = cpu->shadow;
	}
	memset(cpu->rules, 0, sizeof(cpu->rules));
	WRITE_ONCE(cpu->bystander, current);
}

static void release_dying(struct kt_cpu *cpu)
{
	if (!cpu->dying)
		return;
	kt_shadow_release(cpu->dying);
	cpu->dying = NULL;
}

void kt_cpu_switch_out(struct kt_cpu *cpu, bool dead)
{
	struct kt_shadow *shadow = cpu->task == current ? cpu->shadow : kt_shadow_find();

	release_dying(cpu);
	if (unlikely(dead)) {
		bury(cpu);
		return;
	}
	if (shadow)
		kt_shadow_update_pin(shadow);
	kt_cpu_forget(cpu);
}

static void sync_this_cpu(void *unused)
{
	unsigned long flags;
	struct kt_cpu *cpu = kt_cpu_enter(&flags);

	release_dying(cpu);
	kt_cpu_forget(cpu);
	kt_cpu_exit(cpu, flags);
}

/*
 * Waits for every critical section under way, since none can take the interrupt, and has each CPU
 * look at the rules again. The hotplug lock covers CPUs on their way down, which get no interrupts.
 */
void kt_cpu_sync(void)
{
	cpus_read_lock();
	smp_mb(); /* the caller's changes, before anything that follows the interrupt */
	on_each_cpu(sync_this_cpu, NULL, true);
	cpus_read_unlock();
}

/* The CPU is down and about to start. */
void kt_cpu_reset(unsigned int id)
{
	struct kt_cpu *cpu = per_cpu_ptr(&kt_cpus, id);

	release_dying(cpu);
	cpu->bystander = NULL;
	cpu->task = NULL;
	cpu->edges = 0;
	kt_shadow_reset_idle(id);
}
