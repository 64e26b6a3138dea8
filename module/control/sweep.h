/* SPDX-License-Identifier: GPL-2.0 */
/* Frees the labels and the standing session's stack nodes that no hook or record refers to. */
#ifndef KT_CONTROL_SWEEP_H
#define KT_CONTROL_SWEEP_H

/* Says that there may be some. */
void kt_sweep_request(void);

/* Under kt_lock. What a reader may have learnt is left until it has gone. */
void kt_sweep(void);

#endif
