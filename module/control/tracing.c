// SPDX-License-Identifier: GPL-2.0
/* Sets up for the first session and clears away after the last, so an idle module costs nothing. */
#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/rcupdate.h>
#include <linux/security.h>
#include <linux/tracepoint.h>
#include <linux/vmalloc.h>

#include "control/cost.h"
#include "control/flush.h"
#include "control/reclaim.h"
#include "control/sweep.h"
#include "control/tracing.h"
#include "core/clock.h"
#include "core/cpu.h"
#include "core/lock.h"
#include "core/pool.h"
#include "core/shadow.h"
#include "core/stack.h"
#include "core/worker.h"
#include "crash/dump.h"
#include "trace/backtrace.h"
#include "trace/sched.h"

static unsigned int users;

bool kt_locked_down(void)
{
	return security_locked_down(LOCKDOWN_TRACEFS);
}

/* All of this must stay while any return address is swapped. */
void kt_tracing_retire_if_unused(void)
{
	if (users)
		return;
	kt_backtrace_stop();
	kt_sched_stop();
	kt_cpu_sync();
	kt_shadow_stop();
	kt_sweep_request(); /* the last one kept the labels of the calls then in flight */
}

int kt_tracing_get(void)
{
	int err;

	lockdep_assert_held(&kt_lock);
	if (!users) {
		err = kt_shadow_start() ?: kt_sched_start();
		if (err) {
			kt_reclaim();
			return err;
		}
		/* While the tracepoints were off, nothing told the CPUs of task switches. */
		kt_cpu_sync();
		kt_clock_start();
		kt_cost_measure();
	}
	kt_dump_refresh(kt_cost_of(NULL).inside, kt_cost_of(NULL).whole);
	users++;
	return 0;
}

void kt_tracing_put(void)
{
	lockdep_assert_held(&kt_lock);
	if (--users)
		return;
	kt_sweep_request();
	kt_reclaim();
}

void kt_tracing_work(struct work_struct *unused)
{
	bool oversized;

	do {
		mutex_lock(&kt_pool_lock);
		oversized = kt_pool_grow_all();
		oversized |= kt_stacks_grow_all();
		mutex_unlock(&kt_pool_lock);
	} while (kt_flush_backlogs());
	if (oversized)
		kt_reclaim_soon();
}

static bool is_retired(void)
{
	bool retired;

	mutex_lock(&kt_lock);
	retired = !kt_shadows.index;
	mutex_unlock(&kt_lock);
	return retired;
}

/*
 * A task with a frame that cannot be restored pins the module once it leaves its CPU. One that was
 * still running when rmmod looked did not, and an exit function cannot fail, so this waits for it.
 */
void kt_tracing_exit(void)
{
	unsigned int tries = 0;

	/* The retries may have become rare by now. */
	mutex_lock(&kt_lock);
	kt_reclaim();
	mutex_unlock(&kt_lock);
	while (!is_retired()) {
		if (++tries == 200)
			pr_notice("waiting for a hooked call to return\n");
		msleep(10);
	}

	/* Tasks may still be in our code: in a probe, idle in the trampoline, or preempted there. */
	tracepoint_synchronize_unregister();
	synchronize_rcu_tasks_rude();
	synchronize_rcu_tasks();
	kt_worker_flush();
	kt_reclaim_exit();
}
