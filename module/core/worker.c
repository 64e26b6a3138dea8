// SPDX-License-Identifier: GPL-2.0
/* The worker does what the hot path must not: it allocates, and moves large trees to the rings. */
#include <linux/workqueue.h>

#include "trace/offcpu.h"
#include "control/reclaim.h"
#include "core/pool.h"
#include "core/stack.h"
#include "core/worker.h"

DEFINE_MUTEX(kt_pool_lock);

static struct workqueue_struct *queue;
static struct irq_work wake;

static void run(struct work_struct *unused)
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

static DECLARE_WORK(work, run);

static void on_wake(struct irq_work *unused)
{
	queue_work(queue, &work);
}

void kt_worker_wake(void)
{
	kt_irq_work_queue(&wake);
}

void kt_worker_flush(void)
{
	irq_work_sync(&wake);
	flush_workqueue(queue);
}

int __init kt_worker_init(void)
{
	init_irq_work(&wake, on_wake);
	/* Unbound, so that it keeps off isolated CPUs. */
	queue = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_HIGHPRI, 1);
	return queue ? 0 : -ENOMEM;
}

void kt_worker_exit(void)
{
	destroy_workqueue(queue);
}
