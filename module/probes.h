/* SPDX-License-Identifier: GPL-2.0 */
/* The scheduler's tracepoints: task switches, forks and execs. */
#ifndef KT_PROBES_H
#define KT_PROBES_H

/* Under kt_lock. Each may be called again. */
int kt_probes_start(void);
void kt_probes_stop(void);

#endif
