// SPDX-License-Identifier: GPL-2.0
/*
 * Profiles of waits. A task that leaves the CPU puts its stacks in the rule's pool, its waker adds its
 * own, the run queue that takes it notes the time, and whoever hands the CPU back adds it all up. The
 * scheduler's locks order the four.
 */
#include <linux/mm.h>
#include <trace/events/sched.h>

#include "compat/compat.h"
#include "core/clock.h"
#include "core/cpu.h"
#include "core/lock.h"
#include "core/pool.h"
#include "core/ring.h"
#include "core/rule.h"
#include "core/session.h"
#include "profile/profile.h"
#include "trace/source.h"
#include "trace/tracepoints.h"

#define SAMPLE_SIZE (sizeof(struct kt_sample) + sizeof(struct ktrail_key) + KT_TASK_STACKS_SIZE)

struct wait {
	u64 since;
	u64 runnable; /* since when, unless it is still blocked */
	bool blocked;
	bool counts_blocked; /* the rule wants the time in its state */
	bool woken; /* there is a waker */
	u64 sleeper[SAMPLE_SIZE / sizeof(u64)];
	u64 waker[]; /* another sample, if the rule has wakers; apart, since it may be made first */
};

static u32 task_size(const struct kt_rule *rule)
{
	return sizeof(struct wait) + (rule->profile == KTRAIL_PROFILE_OFFCPU ? 0 : SAMPLE_SIZE);
}

static bool wants_thread(const struct kt_rule *rule)
{
	return !rule->threads ||
	       (rule->threads == KTRAIL_THREADS_KERNEL) == !!(current->flags & PF_KTHREAD);
}

/* A thread with nothing to do sleeps uninterruptibly too, but nobody who asks for that means it. */
static bool wants_blocked(const struct kt_rule *rule, unsigned int state)
{
	return state != TASK_RUNNING &&
	       (!rule->states || rule->states & (state & TASK_NOLOAD ?: state));
}

static struct wait *begin(struct kt_cpu *cpu, struct kt_rule *rule, unsigned int state,
			  const struct kt_origin *origin)
{
	const bool counts_blocked = wants_blocked(rule, state);
	struct wait *wait;

	if (!current->pid || state == TASK_DEAD ||
	    !(counts_blocked || rule->states & KTRAIL_STATE_RUNNABLE) || !wants_thread(rule) ||
	    !kt_rule_wants_current(rule, KTRAIL_CONTEXT_TASK))
		return NULL;
	wait = kt_pool_claim(&rule->pool, current->pid);
	if (!wait) {
		kt_ring_count(cpu->rings[rule->session], KTRAIL_LOSS_POOL);
		return NULL;
	}
	wait->counts_blocked = counts_blocked;
	WRITE_ONCE(wait->blocked, state != TASK_RUNNING);
	kt_sample_add_task(kt_sample_start(wait->sleeper, 0, 0), cpu, rule, KTRAIL_KEY_TASK,
			   rule->profile == KTRAIL_PROFILE_WAKEUP ? NULL : origin);
	return wait;
}

static void add_waker(struct kt_cpu *cpu, struct kt_rule *rule, const struct task_struct *sleeper,
		      const struct kt_origin *origin)
{
	struct wait *wait = kt_pool_find(&rule->pool, sleeper->pid);

	/* A task that was only preempted can get a CPU at any moment, and give up its memory. */
	if (!wait || !READ_ONCE(wait->blocked))
		return;
	kt_sample_add_task(kt_sample_start(wait->waker, 0, 0), cpu, rule, KTRAIL_KEY_WAKER, origin);
	wait->woken = true;
}

static void make_runnable(struct kt_rule *rule, const struct task_struct *sleeper)
{
	struct wait *wait = kt_pool_find(&rule->pool, sleeper->pid);

	if (!wait || !wait->blocked)
		return;
	wait->runnable = kt_clock();
	WRITE_ONCE(wait->blocked, false);
}

static struct kt_sample *join(struct kt_cpu *cpu, const struct wait *wait)
{
	const struct kt_sample *sleeper = (const void *)wait->sleeper,
			       *waker = (const void *)wait->waker;
	const u32 size = waker->size - sizeof(struct ktrail_key);
	struct kt_sample *both = (void *)cpu->scratch;

	unsafe_memcpy(both, sleeper, sizeof(*sleeper) + sleeper->size, "the key follows");
	memcpy((void *)both->words + both->size,
	       (const void *)waker->words + sizeof(struct ktrail_key), size);
	both->size += size;
	both->single |= waker->single;
	return both;
}

static __always_inline void end(struct kt_cpu *cpu, struct kt_rule *rule, struct wait *wait,
				u64 now)
{
	const u64 whole = kt_duration(wait->since, now);
	u64 runnable = wait->blocked ? 0 : clamp_t(s64, now - wait->runnable, 0, whole);
	u64 blocked = wait->counts_blocked ? whole - runnable : 0;

	/* The other kinds have a waker's frames where the runnable part would go. */
	if (rule->profile != KTRAIL_PROFILE_OFFCPU) {
		blocked += runnable;
		runnable = 0;
	}
	if (blocked + runnable >= max(rule->threshold, 1ULL))
		kt_sample_finish_wait(wait->woken ? join(cpu, wait) : (void *)wait->sleeper, cpu,
				      rule, blocked, runnable);
	wait->blocked = wait->woken = false;
	kt_pool_release(&rule->pool, wait);
}

static void on_switch(struct kt_cpu *cpu, struct kt_rule *rule, unsigned int state,
		      const struct task_struct *next, const struct kt_origin *origin)
{
	struct wait *begun = begin(cpu, rule, state, origin);
	struct wait *over = kt_pool_find(&rule->pool, next->pid);
	const u64 now = begun || over ? kt_clock() : 0;

	if (begun)
		begun->since = begun->runnable = now;
	if (over)
		end(cpu, rule, over, now);
}

static void end_all(struct kt_rule *rule)
{
	u32 i;

	lockdep_assert_held(&kt_lock);
	for (i = 0; i < rule->pool.count; i++) {
		struct wait *wait = kt_pool_at(&rule->pool, i);
		unsigned long flags;
		struct kt_cpu *cpu;

		if (!wait)
			continue;
		cpu = kt_cpu_enter(&flags);
		end(cpu, rule, wait, kt_clock());
		kt_cpu_exit(cpu, flags);
	}
}

static struct kt_tracepoints wakers, wakeups;

/* With @waker, the wake-up has just begun; without, the sleeper has been put on a run queue. */
static __always_inline void tell_rules(const struct task_struct *sleeper,
				       const struct kt_origin *waker)
{
	unsigned long flags;
	struct kt_rule *rule;
	struct kt_cpu *cpu;
	u32 left;

	/* Another module's handler may wake a task. */
	if (raw_cpu_read(kt_cpus.busy))
		return;
	cpu = kt_cpu_enter(&flags);
	kt_for_each_rule(rule, kt_rule_live() & READ_ONCE((waker ? &wakers : &wakeups)->users),
			 left) {
		if (waker)
			add_waker(cpu, rule, sleeper, waker);
		else
			make_runnable(rule, sleeper);
	}
	kt_cpu_exit(cpu, flags);
}

static void on_waking(void *data, struct task_struct *sleeper)
{
	const struct kt_origin origin = KT_HERE();

	check_trace_callback_type_sched_waking(on_waking);
	tell_rules(sleeper, &origin);
}

/* The run queue's lock is held, so the task cannot get a CPU meanwhile. */
static void on_wakeup(void *data, struct task_struct *sleeper)
{
	check_trace_callback_type_sched_wakeup(on_wakeup);
	tell_rules(sleeper, NULL);
}

static struct kt_tracepoints wakers = KT_TRACEPOINTS({ "sched_waking", on_waking });
static struct kt_tracepoints wakeups = KT_TRACEPOINTS({ "sched_wakeup", on_wakeup });

static int start(struct kt_rule *rule, struct kt_session *session, struct netlink_ext_ack *ack)
{
	int err = kt_tracepoints_get(&wakeups, rule->bit);

	if (!err && rule->profile != KTRAIL_PROFILE_OFFCPU)
		err = kt_tracepoints_get(&wakers, rule->bit);
	return err;
}

static void stop(struct kt_rule *rule)
{
	kt_tracepoints_put(&wakers, rule->bit);
	kt_tracepoints_put(&wakeups, rule->bit);
}

const struct kt_rule_kind kt_waits_kind = {
	.has_tables = true,
	.on_switch = on_switch,
	.task_size = task_size,
	.start = start,
	.after_halt = end_all,
	.stop = stop,
};
