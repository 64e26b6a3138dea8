// SPDX-License-Identifier: GPL-2.0
/* The worker's queue, which the hot path reaches through an irq_work. */
#include <linux/workqueue.h>

#include "core/worker.h"

static struct workqueue_struct *queue;
static struct work_struct work;
static struct irq_work wake;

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

int __init kt_worker_init(work_func_t job)
{
	INIT_WORK(&work, job);
	init_irq_work(&wake, on_wake);
	/* Unbound, so that it keeps off isolated CPUs. */
	queue = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND | WQ_HIGHPRI, 1);
	return queue ? 0 : -ENOMEM;
}

void kt_worker_exit(void)
{
	destroy_workqueue(queue);
}
