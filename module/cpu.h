/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each CPU knows about its current task, and the critical section of the hot path.
 *
 * Everything that records runs between kt_cpu_enter() and kt_cpu_exit(), with interrupts off. So
 * it needs no locks or atomic operations, and data that it may be using can be freed after
 * kt_cpu_sync(). That holds where RCU is not watching too.
 */
#ifndef KT_CPU_H
#define KT_CPU_H

#include <linux/irqflags.h>
#include <linux/percpu.h>
#include <linux/sched.h>

#include "uapi/ktrail.h"

struct kt_ring;
struct kt_shadow;

struct kt_cpu {
	struct task_struct *bystander; /* @task, if no rule can want anything that happens in it */

	/* Valid while @task is current. Leaving the CPU and kt_cpu_sync() clear it. */
	struct task_struct *task;
	struct kt_shadow *shadow; /* or NULL, if it has none */
	u32 rules[KTRAIL_CONTEXTS]; /* those that may want its calls */
	u32 recheck; /* those that must be asked at each call */
	pid_t tid; /* as the rings were last told */
	u64 comm[2];

	u32 busy; /* 0, or preempt_count() | 1 as of kt_cpu_enter() */
	/*
	 * Hooked calls in flight that are the start or the end of an interrupt, where
	 * preempt_count() does not show it.
	 */
	u32 edges;
	struct kt_shadow *dying; /* of a dead task, which may still be returning through it */
	struct kt_ring *rings[KTRAIL_MAX_SESSIONS];
};

DECLARE_PER_CPU_ALIGNED(struct kt_cpu, kt_cpus);

/* Sessions whose rings are in kt_cpu.rings. */
extern u32 kt_cpu_sessions;

/* With interrupts off. Only an NMI or a function that we called can find @cpu busy. */
static __always_inline void kt_cpu_occupy(struct kt_cpu *cpu)
{
	cpu->busy = preempt_count() | 1;
	barrier();
}

static __always_inline struct kt_cpu *kt_cpu_enter(unsigned long *flags)
{
	struct kt_cpu *cpu;

	local_irq_save(*flags);
	cpu = raw_cpu_ptr(&kt_cpus);
	kt_cpu_occupy(cpu);
	return cpu;
}

static __always_inline void kt_cpu_exit(struct kt_cpu *cpu, unsigned long flags)
{
	barrier();
	cpu->busy = 0;
	local_irq_restore(flags);
}

static __always_inline const u64 *kt_current_comm(void)
{
	BUILD_BUG_ON(sizeof(current->comm) != sizeof(kt_cpus.comm));
	return (const u64 *)current->comm;
}

static __always_inline bool kt_cpu_renamed(const struct kt_cpu *cpu)
{
	const u64 *comm = kt_current_comm();

	return cpu->comm[0] != comm[0] || cpu->comm[1] != comm[1] || cpu->tid != current->pid;
}

/* Inside kt_cpu_enter(). */
void kt_cpu_adopt(struct kt_cpu *cpu);
void kt_cpu_introduce(struct kt_cpu *cpu);
void kt_cpu_forget(struct kt_cpu *cpu);
void kt_cpu_switch_out(struct kt_cpu *cpu, bool dead);

void kt_cpu_sync(void);
void kt_cpu_reset(unsigned int cpu);

#endif
