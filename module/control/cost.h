/* SPDX-License-Identifier: GPL-2.0 */
/* What recording a plain call costs on this machine. */
#ifndef KT_CONTROL_COST_H
#define KT_CONTROL_COST_H

#include <linux/types.h>

/* In ns, and 0 until they are measured: in the call's own duration, and in its caller's. */
extern u32 kt_cost_inside, kt_cost_whole;

/* Under kt_lock, with the shadow stacks in place and no session or hook. */
void kt_cost_measure(void);

#endif
