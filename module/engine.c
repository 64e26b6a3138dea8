// SPDX-License-Identifier: GPL-2.0
/* Sets up for the first session and clears away after the last, so an idle module costs nothing. */
#include <linux/delay.h>
#include <linux/mm.h>
#include <linux/rcupdate.h>
#include <linux/security.h>
#include <linux/tracepoint.h>
#include <linux/vmalloc.h>

#include "cost.h"
#include "cpu.h"
#include "engine.h"
#include "label.h"
#include "object.h"
#include "probes.h"
#include "shadow.h"
#include "stack.h"

DEFINE_MUTEX(kt_lock);

static unsigned int users;

bool kt_locked_down(void)
{
	return security_locked_down(LOCKDOWN_TRACEFS);
}

bool kt_can_spare(u64 bytes)
{
	return bytes >> PAGE_SHIFT <= si_mem_available() / 2;
}

void *kt_vzalloc(size_t count, size_t size)
{
	return kt_can_spare(array_size(count, size)) ? vzalloc(array_size(count, size)) : NULL;
}

/* The shadows and the probes that reclaim them must stay while any return address is swapped. */
static bool try_to_retire_shadows(void)
{
	if (!kt_shadow_restore_all())
		return false;
	kt_probes_stop();
	kt_shadow_stop();
	return true;
}

static void stop(void)
{
	kt_stack_stop();
	kt_object_forget_labels();
	kt_label_free_all();
	try_to_retire_shadows();
}

int kt_engine_get(void)
{
	int err;

	lockdep_assert_held(&kt_lock);
	if (!users) {
		err = kt_stack_start() ?: kt_shadow_start() ?: kt_probes_start();
		if (err) {
			stop();
			return err;
		}
		/* While the probes were off, nothing told the CPUs of task switches. */
		kt_cpu_sync();
		kt_cost_measure();
	}
	users++;
	return 0;
}

void kt_engine_put(void)
{
	lockdep_assert_held(&kt_lock);
	if (!--users)
		stop();
}

/*
 * A task with a frame that cannot be restored pins the module once it leaves its CPU. One that was
 * still running when rmmod looked did not, and an exit function cannot fail, so this waits for it.
 */
void kt_engine_exit(void)
{
	unsigned int tries = 0;

	mutex_lock(&kt_lock);
	while (!try_to_retire_shadows()) {
		if (++tries == 20)
			pr_notice("waiting for a hooked call to return\n");
		msleep(tries < 20 ? 10 : 1000);
	}
	mutex_unlock(&kt_lock);

	/* Tasks may still be in our code: in a probe, idle in the trampoline, or preempted there. */
	tracepoint_synchronize_unregister();
	synchronize_rcu_tasks_rude();
	synchronize_rcu_tasks();
}
