/* SPDX-License-Identifier: GPL-2.0 */
/* The worker does what the hot path must not: it allocates, and moves large trees to the rings. */
#ifndef KT_CORE_WORKER_H
#define KT_CORE_WORKER_H

#include <linux/cpumask.h>
#include <linux/irq_work.h>
#include <linux/kernel.h>
#include <linux/mutex.h>
#include <linux/smp.h>
#include <linux/workqueue.h>

/*
 * With interrupts off, in any context. A CPU on its way offline or into suspend may never take the
 * interrupt, and irq_work_sync() would then wait for ever. There, the work is left out.
 */
static inline void kt_irq_work_queue(struct irq_work *work)
{
	if (cpu_active(raw_smp_processor_id()) && system_state <= SYSTEM_RUNNING)
		irq_work_queue(work);
}

/* Likewise. */
void kt_worker_wake(void);

void kt_worker_flush(void);
int kt_worker_init(work_func_t job);
void kt_worker_exit(void);

#endif
