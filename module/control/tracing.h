/* SPDX-License-Identifier: GPL-2.0 */
/* What all sessions share, which exists only while there is one. */
#ifndef KT_CONTROL_TRACING_H
#define KT_CONTROL_TRACING_H

#include <linux/types.h>

struct work_struct;

/* Under kt_lock. */
int kt_tracing_get(void);
void kt_tracing_put(void);
void kt_tracing_retire_if_unused(void); /* no task has a shadow stack that nobody needs */

bool kt_locked_down(void);
void kt_tracing_work(struct work_struct *unused); /* the worker's job */
void kt_tracing_exit(void);

#endif
