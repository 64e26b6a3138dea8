/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What each CPU knows about its current task, and the critical section of the hot path.
 *
 * Everything that records runs between kt_cpu_enter() and kt_cpu_exit(), with interrupts off. So
 * what is the CPU's or its task's needs no lock or atomic operation, and data that the section may
 * be using can be freed after kt_cpu_sync(). That holds where RCU is not watching too.
 */
#ifndef KT_CORE_CPU_H
#define KT_CORE_CPU_H

#include <linux/irqflags.h>
#include <linux/percpu.h>
#include <linux/sched.h>

#include "core/rule.h"

struct kt_chain_pool;
struct kt_event;
struct kt_pending;
struct kt_ring;
struct kt_shadow;

/* The rules that may want a call in one context. */
union kt_wants {
	struct {
		u32 targets; /* if it is one of theirs */
		u32 callees; /* whatever it is */
	};
	u64 any;
};

/* The bits of a hook's match key, for calls as a target of @rules or as a callee in their graphs. */
#define KT_MATCH_TARGET(rules) ((u64)(rules))
#define KT_MATCH_CALLEE(rules) ((u64)(rules) << 32)

/* All that the fast path needs to know of the one rule that concerns a task. */
struct kt_fast {
	struct task_struct *task; /* NULL if there is no such rule, or no shadow stack */
	u64 match_bit;
	u64 info; /* of their frames */
	struct kt_rule *rule;
	struct kt_ring *ring;
	struct kt_chain_pool *chain_pool;
	struct kt_pending *pending; /* in the shadow, as is the next */
	u8 *open;
	u32 depths, stack_depths;

	u8 mode; /* enum kt_fast_path */
	union { /* of the calls that have data, and laid out as there */
		struct {
			u8 data_session;
			u8 data_flags;
		};
		u16 data_session_and_flags;
	};
	bool decides; /* their own returns decide whether they are kept */
	u8 plain_entry,
		plain_return; /* @mode if its plain copy is worth trying, or KT_FAST_NEVER */
};

struct kt_cpu {
	struct task_struct *ignored; /* @task, if no rule can want anything that happens in it */
	struct task_struct *outside_graph; /* @task, if only what passes the prefilter matters */

	/* Valid while @task is current. Leaving the CPU and kt_cpu_sync() clear it. */
	struct task_struct *task;
	struct kt_shadow *shadow; /* or NULL, if it has none */
	union kt_wants wants[KTRAIL_CONTEXTS];
	struct kt_fast fast;
	struct kt_choice choice; /* before the calls in flight are taken into account */
	pid_t tid; /* as the rings were last told */
	u64 comm[2];

	u32 busy; /* 0, or preempt_count() | 1 as of kt_cpu_enter() */
	struct task_struct *leaving; /* the last that the scheduler has announced would */
	struct task_struct *arriving; /* and the one that takes its place */
	struct task_struct *idle; /* if it has had a shadow stack */
	struct kt_shadow *dying; /* of a dead task, which may still be returning through it */
	struct kt_ring *rings[KTRAIL_MAX_SESSIONS];
	struct kt_event *scratch; /* of the largest size */
	unsigned long slow_calls;
};

DECLARE_PER_CPU_ALIGNED(struct kt_cpu, kt_cpus);

extern bool kt_fast_path_allowed;

/* Sessions whose rings are in kt_cpu.rings. */
extern u32 kt_cpu_sessions;

#define for_each_ring(cpu, ring, left)                                  \
	for (left = READ_ONCE(kt_cpu_sessions); left; left &= left - 1) \
		for (ring = READ_ONCE((cpu)->rings[__ffs(left)]); ring; ring = NULL)

/* With interrupts off. Only an NMI or a function that we called can find @cpu busy. */
static __always_inline void kt_cpu_occupy(struct kt_cpu *cpu)
{
	cpu->busy = preempt_count() | 1;
	barrier();
}

/*
 * For the fast path, which calls no function until it knows that it is in no NMI. It needs no barrier
 * either: it reads nothing shared unless the CPU has loaded the task, as kt_cpu_sync() sees.
 */
static __always_inline void kt_cpu_occupy_as_task(struct kt_cpu *cpu)
{
	cpu->busy = 1;
	barrier();
}

static __always_inline struct kt_cpu *kt_cpu_enter(unsigned long *flags)
{
	struct kt_cpu *cpu;

	local_irq_save(*flags);
	cpu = raw_cpu_ptr(&kt_cpus);
	kt_cpu_occupy(cpu);
	smp_mb(); /* kt_cpu_sync() finds us busy, or we see what its caller has changed */
	return cpu;
}

static __always_inline void kt_cpu_exit(struct kt_cpu *cpu, unsigned long flags)
{
	/* Pairs with the acquire in kt_cpu_sync(). */
	smp_store_release(&cpu->busy, 0);
	local_irq_restore(flags);
}

/* For code that records nothing, and so may also run inside another section. */
static inline u32 kt_cpu_enter_nested(unsigned long *flags)
{
	u32 was;

	local_irq_save(*flags);
	was = raw_cpu_read(kt_cpus.busy);
	kt_cpu_occupy(raw_cpu_ptr(&kt_cpus));
	smp_mb(); /* as in kt_cpu_enter() */
	return was;
}

static inline void kt_cpu_exit_nested(u32 was, unsigned long flags)
{
	/* As in kt_cpu_exit(). */
	smp_store_release(&raw_cpu_ptr(&kt_cpus)->busy, was);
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

enum ktrail_context kt_interrupt_context(void);

/* What the current code is running as, by preempt_count() alone. */
static inline enum ktrail_context kt_current_context(void)
{
	return in_task() ? KTRAIL_CONTEXT_TASK : kt_interrupt_context();
}

/* Inside kt_cpu_enter(). */
void kt_cpu_load_task(struct kt_cpu *cpu);
bool kt_cpu_load_task_if_wanted(struct kt_cpu *cpu);
void kt_cpu_refresh(struct kt_cpu *cpu);
void kt_cpu_name_task(struct kt_cpu *cpu);
void kt_cpu_change_task(struct kt_cpu *cpu);
void kt_cpu_end_time_slice(struct kt_cpu *cpu, struct kt_shadow *shadow, bool dead);
void kt_cpu_unload_task(struct kt_cpu *cpu);
bool kt_cpu_unload_shadow(struct kt_cpu *cpu, struct kt_shadow *shadow);
void kt_cpu_release_dying(struct kt_cpu *cpu);
void kt_cpu_reset(unsigned int cpu); /* one that is down */

void kt_cpu_sync(void);

/* Under kt_lock. Meanwhile the current task's calls are ktrail's own, so no rule wants them. */
void kt_cpu_own_work(bool begin);

#endif
