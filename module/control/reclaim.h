/* SPDX-License-Identifier: GPL-2.0 */
/* Gives back what ended sessions and removed hooks have used, while others go on. */
#ifndef KT_CONTROL_RECLAIM_H
#define KT_CONTROL_RECLAIM_H

#include <linux/types.h>

/* Under kt_lock, after a rule has stopped or lost targets, or a reader has gone. */
void kt_reclaim(void);

/* Has that done shortly. */
void kt_reclaim_soon(void);

/* With the hotplug lock held, once a CPU is dead. */
void kt_reclaim_cpu(unsigned int cpu);

void kt_reclaim_exit(void);

#endif
