/* SPDX-License-Identifier: GPL-2.0 */
/* Gets events that tasks still have into the rings. */
#ifndef KT_CONTROL_FLUSH_H
#define KT_CONTROL_FLUSH_H

#include <linux/types.h>

struct kt_session;

/* Under kt_lock. Keeps overdue trees and, at the @end, records which tasks are still off their CPUs. */
void kt_flush_session(struct kt_session *session, bool end);

/* For the worker. Returns whether any backlog is left. */
bool kt_flush_backlogs(void);

#endif
